#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                          timespec_ns(status->st_mtim), timespec_ns(status->st_ctim)};
}

static int open_retrying(const char *path, int flags)
{
    return (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
}

int file_open_regular(const char *path, struct stat *status, struct error *error)
{
    const int fd = open_retrying(path, O_RDONLY);
    if (fd < 0) {
        fail_errno(error, "read", path);
        return -1;
    }
    if (fstat(fd, status) != 0)
        fail_errno(error, "read", path);
    else if (!S_ISREG(status->st_mode))
        fail(error, FAULT_INVALID, "%s is %s", path,
             S_ISDIR(status->st_mode) ? "a folder" : "not a regular file");
    else
        return fd;
    close(fd);
    return -1;
}

ssize_t file_read_at(int fd, char *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, into + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

ssize_t region_read(const struct region *region, char *into, size_t size, uint64_t offset)
{
    const uint64_t left = offset < region->size ? region->size - offset : 0;
    size = size < left ? size : (size_t)left;
    if (region->fd >= 0)
        return file_read_at(region->fd, into, size, region->offset + offset);
    if (size)
        memcpy(into, region->memory + region->offset + offset, size);
    return (ssize_t)size;
}

bool file_read_fd(int fd, const char *path, size_t limit, struct buf *out, struct error *error)
{
    struct stat status;
    uint64_t expected = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    for (const size_t start = out->size; expected <= limit && out->size - start <= limit;) {
        /* One byte more than expected, so that finding the end needs no larger buffer. */
        char *room = buf_reserve(out, (size_t)expected + 1);
        if (!room)
            return fail_memory(error);
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, out->capacity - out->size - 1));
        buf_resize(out, out->size + (got > 0 ? (size_t)got : 0));
        if (got <= 0)
            return got == 0 || fail_errno(error, "read", path);
        expected = 0;
    }
    return fail(error, FAULT_TOO_LARGE, "%s is larger than the limit of %zu bytes", path, limit);
}

bool file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    struct stat status;
    const int fd = file_open_regular(path, &status, error);
    if (fd < 0)
        return false;
    const bool done = file_read_fd(fd, path, limit, out, error);
    close(fd);
    return done;
}

bool file_write_fd(int fd, struct span bytes)
{
    while (bytes.size) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.size));
        if (put < 0)
            return false;
        bytes = span_after(bytes, (size_t)put);
    }
    return true;
}

/* Writing past `ulimit -f` would kill the application. */
static bool write_within_limit(int fd, struct span bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const off_t size = lseek(fd, 0, SEEK_END);
        if (size > 0 ? (uint64_t)size + bytes.size > limit.rlim_cur : bytes.size > limit.rlim_cur) {
            errno = EFBIG;
            return false;
        }
    }
    return file_write_fd(fd, bytes);
}

uint64_t file_append(const char *path, struct span bytes)
{
    const int fd = open_retrying(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW);
    if (fd < 0)
        return 0;
    const off_t size = write_within_limit(fd, bytes) ? lseek(fd, 0, SEEK_CUR) : 0;
    close(fd);
    return size > 0 ? (uint64_t)size : 0;
}

static bool write_new_file(const char *path, struct span bytes)
{
    const int fd = open_retrying(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return false;
    const bool written = write_within_limit(fd, bytes);
    return close(fd) == 0 && written;
}

enum unnamed {
    UNNAMED_DONE,
    UNNAMED_FAILED,
    UNNAMED_IMPOSSIBLE,
};

/* Gives the file the name `path` when it is whole. */
static enum unnamed write_unnamed(char *path, struct span bytes)
{
    char *slash = strrchr(path, '/');
    char link[32];
    if (slash)
        *slash = '\0';
    const int fd = open_retrying(!slash ? "." : *path ? path : "/", O_WRONLY | O_TMPFILE);
    if (slash)
        *slash = '/';
    if (fd < 0)
        return UNNAMED_IMPOSSIBLE;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    enum unnamed result = UNNAMED_FAILED;
    if (write_within_limit(fd, bytes))
        result = linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST
                     ? UNNAMED_DONE
                     : UNNAMED_IMPOSSIBLE;
    const int reason = errno;
    close(fd);
    errno = reason;
    return result;
}

static bool move_into_place(const char *temporary, const char *path, enum publish how)
{
    /* link refuses to overwrite. File systems without it fall through to rename. */
    if (how == PUBLISH_IF_ABSENT && (link(temporary, path) == 0 || errno == EEXIST)) {
        unlink(temporary);
        return true;
    }
    return rename(temporary, path) == 0;
}

bool file_publish(const char *path, struct span bytes, enum publish how, struct error *error)
{
    struct buf temporary = {0};
    buf_printf(&temporary, "%s.%s" TEMPORARY_SUFFIX, path, digest_hex(digest_unique()).text);
    if (temporary.failed)
        return fail_memory(error);

    /* With nothing to replace, the temporary name is not needed at all. */
    const bool direct = how == PUBLISH_IF_ABSENT;
    char *suffix = temporary.data + strlen(path);
    *suffix = direct ? '\0' : '.';
    const enum unnamed unnamed = write_unnamed(temporary.data, bytes);
    *suffix = '.';
    const bool done = (direct && unnamed == UNNAMED_DONE) ||
                      ((unnamed == UNNAMED_DONE ||
                        (unnamed == UNNAMED_IMPOSSIBLE && write_new_file(temporary.data, bytes))) &&
                       move_into_place(temporary.data, path, how));
    if (!done) {
        fail_errno(error, "write", path);
        unlink(temporary.data);
    }
    buf_free(&temporary);
    return done;
}

bool folder_create(const char *path, mode_t mode, struct error *error)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !*path)
        return fail_errno(error, "create", path);

    struct buf partial = {0};
    buf_printf(&partial, "%s/", path);
    if (partial.failed)
        return fail_memory(error);
    bool done = true;
    for (char *slash = partial.data; done && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial.data, mode) != 0 && errno != EEXIST)
            done = fail_errno(error, "create", partial.data);
        *slash = '/';
    }
    buf_free(&partial);
    return done;
}
