/* A growing byte buffer that always ends in an uncounted NUL.
 *
 * A zeroed buffer is empty and safe to free. When memory runs out `failed` is set and stays set,
 * and later additions do nothing: add freely, then check once before trusting the content. */
#ifndef CLCC_BASE_BUF_H
#define CLCC_BASE_BUF_H

#include <stdarg.h>
#include <stdint.h>

#include "base/span.h"

struct buf {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

void buf_free(struct buf *buf);

/* Makes room for `extra` more bytes and returns where they go, or NULL. Follow with buf_resize. */
char *buf_reserve(struct buf *buf, size_t extra);

/* Sets the size to one that is within the content or the reserved room. */
void buf_resize(struct buf *buf, size_t size);

void buf_add(struct buf *buf, struct span bytes);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* The low `width` bytes of `value`, little-endian. cursor_number reads them back. */
void buf_add_number(struct buf *buf, uint64_t value, size_t width);

/* Replaces the content with a copy of `bytes`, which must lie elsewhere. */
void buf_set(struct buf *buf, struct span bytes);

/* Replaces every `from`, which is not empty, by `to`. */
void buf_replace(struct buf *buf, const char *from, const char *to);

static inline const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

static inline struct span buf_span(const struct buf *buf)
{
    return (struct span){buf_text(buf), buf->size};
}

#endif
