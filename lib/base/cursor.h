/* The one reader of stored bytes. It never leaves its span: a read past the end gives zeros or
 * an empty span and sets `failed` for good, so a parser reads straight through and checks once. */
#ifndef CLCC_BASE_CURSOR_H
#define CLCC_BASE_CURSOR_H

#include <stdint.h>

#include "base/span.h"

struct cursor {
    struct span rest;
    bool failed;
};

static inline struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->rest.size) {
        cursor->failed = true;
        return span_of("");
    }
    const struct span bytes = {cursor->rest.data, (size_t)size};
    cursor->rest = span_after(cursor->rest, bytes.size);
    return bytes;
}

/* An unsigned little-endian number of `width` bytes, at most 8. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t width)
{
    const struct span bytes = cursor_bytes(cursor, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint64_t)(unsigned char)bytes.data[i] << (8 * i);
    return value;
}

#endif
