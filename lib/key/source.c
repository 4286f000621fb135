#include "key/source.h"

#include "base/limits.h"
#include "key/spirv.h"
#include "os/encoding.h"
#include "os/file.h"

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
    const bool done = file_read_any(path, MAX_SOURCE_SIZE, any_size, source, error);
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
        /* If a length counts the NUL, some drivers take that NUL for the end of the whole
         * program. */
        if (!encoding_wide(buf_span(source)))
            drop_closing_nuls(source);
    }
    return clean(source, "the source", error);
}
