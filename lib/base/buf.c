#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

char *buf_reserve(struct buf *buf, size_t extra)
{
    if (buf->failed || extra > SIZE_MAX / 4 - buf->size) {
        buf->failed = true;
        return NULL;
    }
    const size_t needed = buf->size + extra + 1;
    if (!buf->data || needed > buf->capacity) {
        const size_t doubled = buf->capacity * 2 + 128;
        const size_t capacity = needed > doubled ? needed : doubled;
        char *data = realloc(buf->data, capacity);
        if (!data) {
            buf->failed = true;
            return NULL;
        }
        data[buf->size] = '\0';
        buf->data = data;
        buf->capacity = capacity;
    }
    return buf->data + buf->size;
}

void buf_resize(struct buf *buf, size_t size)
{
    if (!buf->data)
        return;
    buf->size = size;
    buf->data[size] = '\0';
}

void buf_add(struct buf *buf, struct span bytes)
{
    char *room = bytes.size ? buf_reserve(buf, bytes.size) : NULL;
    if (!room)
        return;
    memcpy(room, bytes.data, bytes.size);
    buf_resize(buf, buf->size + bytes.size);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, span_of(text));
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, (struct span){&c, 1});
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    char small[256];
    va_list copy;
    va_copy(copy, args);
    const int length = vsnprintf(small, sizeof small, format, copy);
    va_end(copy);
    if (length < 0) {
        buf->failed = true;
        return;
    }
    const size_t size = (size_t)length;
    if (size < sizeof small) {
        buf_add(buf, (struct span){small, size});
        return;
    }
    char *room = buf_reserve(buf, size);
    if (!room)
        return;
    vsnprintf(room, size + 1, format, args);
    buf_resize(buf, buf->size + size);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_add_number(struct buf *buf, uint64_t value, size_t width)
{
    unsigned char bytes[sizeof value];
    for (size_t i = 0; i < width; i++)
        bytes[i] = (unsigned char)(value >> (8 * i));
    buf_add(buf, (struct span){(const char *)bytes, width});
}

void buf_set(struct buf *buf, struct span bytes)
{
    buf_resize(buf, 0);
    buf_add(buf, bytes);
}

void buf_replace(struct buf *buf, const char *from, const char *to)
{
    struct buf changed = {.failed = buf->failed};
    struct span rest = buf_span(buf);
    for (const char *found; (found = span_find(rest, from));) {
        buf_add(&changed, span_between(rest.data, found));
        buf_add_text(&changed, to);
        rest = span_between(found + strlen(from), span_end(rest));
    }
    buf_add(&changed, rest);
    buf_free(buf);
    *buf = changed;
}
