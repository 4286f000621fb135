#include "os/encoding.h"

#include "os/encoding_convert.h"

const char *encoding_wide(struct span text)
{
    if (text.size >= 4 && memcmp(text.data, "\xFF\xFE\0\0", 4) == 0)
        return "UTF-32LE";
    if (text.size >= 4 && memcmp(text.data, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32BE";
    return span_starts(text, "\xFF\xFE")   ? "UTF-16LE"
           : span_starts(text, "\xFE\xFF") ? "UTF-16BE"
                                           : NULL;
}

bool encoding_clean(struct buf *text, const char *name, struct error *error)
{
    const size_t mark = strlen(UTF8_BOM);
    const char *encoding = encoding_wide(buf_span(text));
    if (encoding && !encoding_convert(text, encoding, name, error))
        return false;
    if (text->size < mark)
        return true;
    if (memcmp(text->data, UTF8_BOM, mark) == 0) {
        memmove(text->data, text->data + mark, text->size - mark);
        buf_resize(text, text->size - mark);
        return true;
    }
    return (text->data[0] && text->data[1]) ||
           fail(error, FAULT_INVALID,
                "%s has NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8",
                name);
}
