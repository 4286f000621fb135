#include "os/file_digest.h"

#include "os/file.h"
#include "os/folder.h"

enum {
    WORTH_REMEMBERING = 256 * 1024
};

/* A note holds the digest, and then a digest of that digest as a check. Both are in hex. */
static void write_note(struct buf *note, struct digest digest)
{
    buf_printf(note, "%s %s\n", digest_hex(digest).text,
               digest_hex(digest_of(digest_span(&digest))).text);
}

static bool recall(const char *path, struct digest *digest)
{
    struct buf found = {0};
    struct buf expected = {0};
    if (file_read(path, 128, &found, NULL) && found.size > DIGEST_DIGITS &&
        digest_parse((struct span){found.data, DIGEST_DIGITS}, digest))
        write_note(&expected, *digest);
    const bool valid = expected.size && span_equal(buf_span(&found), buf_span(&expected));
    buf_free(&found);
    buf_free(&expected);
    return valid;
}

static void remember(const struct digest_memory *memory, const char *path, struct digest digest)
{
    struct buf note = {0};
    write_note(&note, digest);
    bool ready = false;
    if (!note.failed && memory->make_writable(memory->owner))
        ready = folder_create(memory->folder, 0777, NULL);
    if (ready)
        file_publish(path, buf_span(&note), PUBLISH_REPLACE, NULL);
    buf_free(&note);
}

bool file_digest(const char *path, const struct digest_memory *memory, struct digest *digest,
                 struct error *error)
{
    struct file_status status;
    const int fd = file_open_regular(path, &status, error);
    if (fd < 0)
        return false;

    const struct stamp stamp = status.stamp;
    struct buf note = {0};
    if (memory->folder && stamp.size >= WORTH_REMEMBERING)
        buf_printf(&note, "%s/%s", memory->folder, digest_hex(digest_of(stamp_span(&stamp))).text);
    bool done = note.size && recall(note.data, digest);
    if (!done) {
        done = file_hash(fd, digest) || fail_errno(error, "read", path);
        if (done && note.size)
            remember(memory, note.data, *digest);
    }
    file_close(fd);
    buf_free(&note);
    return done;
}
