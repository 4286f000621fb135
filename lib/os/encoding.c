#include "os/encoding.h"

#include "os/encoding_convert.h"

const char *encoding_wide(struct span text)
{
    if (text.size < 2)
        return NULL;
    const char *b = text.data;
    if (text.size >= 4 && memcmp(b, "\xFF\xFE\0\0", 4) == 0)
        return "UTF-32LE";
    if (text.size >= 4 && memcmp(b, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32BE";
    /* If there is no byte order mark, the zero bytes of two ASCII characters show that it is
     * UTF-16. */
    if (span_starts(text, "\xFF\xFE") || (text.size >= 4 && b[0] && !b[1] && b[2] && !b[3]))
        return "UTF-16LE";
    if (span_starts(text, "\xFE\xFF") || (text.size >= 4 && !b[0] && b[1] && !b[2] && b[3]))
        return "UTF-16BE";
    return NULL;
}

bool encoding_clean(struct buf *text, const char *name, struct error *error)
{
    const char *encoding = encoding_wide(buf_span(text));
    if (encoding && !encoding_convert(text, encoding, name, error))
        return false;
    if (span_starts(buf_span(text), UTF8_BOM)) {
        const struct span rest = span_after(buf_span(text), strlen(UTF8_BOM));
        memmove(text->data, rest.data, rest.size);
        buf_resize(text, rest.size);
    }
    return true;
}
