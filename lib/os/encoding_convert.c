#include <iconv.h>

#include "os/encoding_convert.h"

bool encoding_convert(struct buf *text, const char *encoding, const char *name, struct error *error)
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
