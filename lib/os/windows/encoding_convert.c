#include <stdlib.h>

#include "base/cursor.h"
#include "os/encoding_convert.h"
#include "os/windows/wide.h"

/* Windows converts only from UTF-16 in its own byte order. */
static void add_units(struct buf *units, struct span text, size_t width, bool is_big_endian)
{
    for (; text.size >= width; text = span_after(text, width)) {
        uint32_t unit = 0;
        for (size_t i = 0; i < width; i++)
            unit = unit << 8 | (unsigned char)text.data[is_big_endian ? i : width - 1 - i];
        if (unit > 0xffff && unit <= 0x10ffff) {
            buf_add_number(units, 0xd800 + ((unit - 0x10000) >> 10), 2);
            unit = 0xdc00 + (unit & 0x3ff);
        }
        /* Half a pair stands for what is no character. */
        buf_add_number(units, unit > 0xffff ? 0xdc00 : unit, 2);
    }
}

bool encoding_convert(struct buf *text, const char *encoding, const char *name, struct error *error)
{
    const size_t width = strstr(encoding, "32") ? 4 : 2;
    struct buf units = {0};
    struct buf utf8 = {0};
    add_units(&units, buf_span(text), width, span_ends(span_of(encoding), "BE"));
    char *room =
        units.failed || units.size > INT32_MAX / 2 ? NULL : buf_reserve(&utf8, 2 * units.size);
    const int size =
        room && text->size % width == 0
            ? WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS,
                                  (const wchar_t *)(const void *)units.data, (int)(units.size / 2),
                                  room, (int)(2 * units.size), NULL, NULL)
            : 0;
    buf_free(&units);
    if (size == 0) {
        buf_free(&utf8);
        return room ? fail(error, FAULT_INVALID, "%s is not valid %s", name, encoding)
                    : fail_memory(error);
    }
    buf_resize(&utf8, (size_t)size);
    buf_free(text);
    *text = utf8;
    return true;
}
