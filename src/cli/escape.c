#include "cli/escape.h"

size_t utf8_next(struct span text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char first = (unsigned char)text.data[0];
    *character = first;
    if (first < 0x80)
        return 1;
    size_t size = 0;
    while (size < 5 && (first & (0x80 >> size)))
        size++;
    if (size < 2 || size > 4 || size > text.size)
        return 0;
    *character = first & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((unsigned char)text.data[i] & 0xC0) != 0x80)
            return 0;
        *character = *character << 6 | ((unsigned char)text.data[i] & 0x3F);
    }
    const bool surrogate = *character >= 0xD800 && *character < 0xE000;
    return *character >= least[size] && *character <= 0x10FFFF && !surrogate ? size : 0;
}

/* Whether it is a control character, or one that changes the direction of text on the screen. */
static bool steers(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

size_t harmless_prefix(struct span text, enum escape how)
{
    size_t done = 0;
    while (done < text.size) {
        uint32_t c = 0;
        const size_t size = utf8_next(span_after(text, done), &c);
        if (size == 0 || (steers(c) && !(how == ESCAPE_BLOCK && (c == '\n' || c == '\t'))))
            break;
        done += size;
    }
    return done;
}

void add_escaped(struct buf *out, struct span text, enum escape how)
{
    while (text.size) {
        const size_t size = harmless_prefix(text, how);
        buf_add(out, (struct span){text.data, size});
        text = span_after(text, size);
        if (text.size == 0)
            break;
        if (how == ESCAPE_LINE || !span_starts(text, "\r\n"))
            buf_printf(out, "\\x%02X", (unsigned char)text.data[0]);
        text = span_after(text, 1);
    }
}
