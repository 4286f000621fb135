#include "build/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/limits.h"
#include "key/spirv.h"

static void drop_closing_nuls(struct buf *text)
{
    while (text->size && text->data[text->size - 1] == '\0')
        buf_resize(text, text->size - 1);
}

static bool clean(struct buf *source, const char *name, struct error *error)
{
    if (source->failed)
        return fail_memory(error);
    if (!encoding_clean(source, name, error))
        return false;
    drop_closing_nuls(source);
    return true;
}

bool source_read(const char *path, bool any_size, struct buf *source, struct error *error)
{
    struct stat status;
    /* The user named this file, so a pipe is welcome. */
    const int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (fd < 0)
        return fail_errno(error, "read", path);
    any_size = any_size && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    const bool done =
        file_read_fd(fd, path, any_size ? SIZE_MAX / 4 : MAX_SOURCE_SIZE, source, error);
    close(fd);
    if (done && (spirv_is_module(buf_span(source)) || span_ends(span_of(path), ".spv")))
        return spirv_check(buf_span(source), path, error);
    return done && clean(source, path, error);
}

bool source_join(size_t count, const char *const *strings, const size_t *lengths,
                 struct buf *source, struct error *error)
{
    if (count == 0 || !strings)
        return fail(error, FAULT_INVALID, "no source strings were given");
    for (size_t i = 0; i < count; i++) {
        if (!strings[i])
            return fail(error, FAULT_INVALID, "source string %zu is NULL", i);
        buf_add(source, lengths && lengths[i] ? (struct span){strings[i], lengths[i]}
                                              : span_of(strings[i]));
        /* A length that counts the NUL would end the program there, for some drivers. */
        if (!encoding_wide(buf_span(source)))
            drop_closing_nuls(source);
    }
    return clean(source, "the source", error);
}
