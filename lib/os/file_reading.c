/* The part of os/file.h that is the same on every system. */

#include <stdlib.h>
#include <xxhash.h>

#include "os/file.h"

enum file_kind file_kind(const char *path)
{
    struct file_status status;
    file_status(path, &status);
    return status.kind;
}

int file_open_regular(const char *path, struct file_status *status, struct error *error)
{
    const int fd = file_open(path, false);
    if (fd < 0) {
        fail_errno(error, "read", path);
        return -1;
    }
    if (!file_status_fd(fd, status))
        fail_errno(error, "read", path);
    else if (status->kind != FILE_REGULAR)
        fail(error, FAULT_INVALID, "%s is %s", path,
             status->kind == FILE_FOLDER ? "a folder" : "not a regular file");
    else
        return fd;
    file_close(fd);
    return -1;
}

ptrdiff_t region_read(const struct region *region, char *into, size_t size, uint64_t offset)
{
    const uint64_t left = offset < region->size ? region->size - offset : 0;
    size = size < left ? size : (size_t)left;
    if (region->fd >= 0)
        return file_read_at(region->fd, into, size, region->offset + offset);
    if (size)
        memcpy(into, region->memory + region->offset + offset, size);
    return (ptrdiff_t)size;
}

static bool read_rest(int fd, const char *path, uint64_t expected, size_t limit, struct buf *out,
                      struct error *error)
{
    for (const size_t start = out->size; expected <= limit && out->size - start <= limit;) {
        /* Reserve one byte more than expected, so that the read that finds the end has room too. */
        char *room = buf_reserve(out, (size_t)expected + 1);
        if (!room)
            return fail_memory(error);
        const ptrdiff_t got = file_read_some(fd, room, out->capacity - out->size - 1);
        buf_resize(out, out->size + (got > 0 ? (size_t)got : 0));
        if (got <= 0)
            return got == 0 || fail_errno(error, "read", path);
        expected = 0;
    }
    return fail(error, FAULT_TOO_LARGE, "%s is larger than the limit of %zu bytes", path, limit);
}

bool file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    struct file_status status;
    const int fd = file_open_regular(path, &status, error);
    if (fd < 0)
        return false;
    const bool done = read_rest(fd, path, status.stamp.size, limit, out, error);
    file_close(fd);
    return done;
}

bool file_read_any(const char *path, size_t limit, bool any_size, struct buf *out,
                   struct error *error)
{
    struct file_status status;
    const int fd = file_open(path, true);
    if (fd < 0)
        return fail_errno(error, "read", path);
    file_status_fd(fd, &status);
    if (any_size && status.kind == FILE_REGULAR)
        limit = SIZE_MAX / 4;
    const bool done = read_rest(fd, path, status.stamp.size, limit, out, error);
    file_close(fd);
    return done;
}

bool file_hash(int fd, struct digest *digest)
{
    const size_t chunk_size = (size_t)256 * 1024;
    XXH3_state_t *state = XXH3_createState();
    char *chunk = malloc(chunk_size);
    ptrdiff_t got = -1;
    if (state && chunk) {
        XXH3_128bits_reset(state);
        while ((got = file_read_some(fd, chunk, chunk_size)) > 0)
            XXH3_128bits_update(state, chunk, (size_t)got);
        XXH128_canonical_t form;
        XXH128_canonicalFromHash(&form, XXH3_128bits_digest(state));
        memcpy(digest->bytes, form.digest, DIGEST_SIZE);
    }
    free(chunk);
    XXH3_freeState(state);
    return got == 0;
}
