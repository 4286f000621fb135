#include "base/encoding.h"

#include <iconv.h>

const char *encoding_wide(struct span text)
{
    if (text.size < 2)
        return NULL;
    const char *b = text.data;
    if (text.size >= 4 && memcmp(b, "\xFF\xFE\0\0", 4) == 0)
        return "UTF-32LE";
    if (text.size >= 4 && memcmp(b, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32BE";
    /* Without a mark, two ASCII characters give UTF-16 away by their zero bytes. */
    if (span_starts(text, "\xFF\xFE") || (text.size >= 4 && b[0] && !b[1] && b[2] && !b[3]))
        return "UTF-16LE";
    if (span_starts(text, "\xFE\xFF") || (text.size >= 4 && !b[0] && b[1] && !b[2] && b[3]))
        return "UTF-16BE";
    return NULL;
}

static bool convert(struct buf *text, const char *encoding, const char *name, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(error, FAULT_INVALID, "%s is %s, which this system cannot convert to UTF-8",
                    name, encoding);

    struct buf utf8 = {0};
    char *in = text->data;
    size_t in_left = text->size;
    size_t out_left = text->size * 2;
    char *out = buf_reserve(&utf8, out_left);
    const bool done = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    if (!done) {
        buf_free(&utf8);
        return out ? fail(error, FAULT_INVALID, "%s is not valid %s at byte %zu", name, encoding,
                          text->size - in_left)
                   : fail_memory(error);
    }
    buf_resize(&utf8, (size_t)(out - utf8.data));
    buf_free(text);
    *text = utf8;
    return true;
}

bool encoding_clean(struct buf *text, const char *name, struct error *error)
{
    const char *encoding = encoding_wide(buf_span(text));
    if (encoding && !convert(text, encoding, name, error))
        return false;
    if (span_starts(buf_span(text), UTF8_BOM)) {
        const struct span rest = span_after(buf_span(text), strlen(UTF8_BOM));
        memmove(text->data, rest.data, rest.size);
        buf_resize(text, rest.size);
    }
    return true;
}
