#include "driver/bitcode.h"

#include "base/cursor.h"

enum {
    BLOCK_STRINGS = 23,
    BLOCK_SYMBOLS = 25,
    SYMBOLS_RANGE_OFFSET = 28,
    SYMBOL_SIZE = 24,
    FLAG_UNDEFINED = 1 << 3,
    FLAG_GLOBAL = 1 << 10,
};

/* Both blocks are 24 bits that announce one blob, its size in pieces of 5 bits and a sixth for
 * "more", padding to a word, and its bytes. */
static struct span blob_of(struct span block)
{
    const uint64_t bits = cursor_number(&(struct cursor){.rest = block}, 8);
    uint64_t size = 0;
    unsigned at = 24;
    for (unsigned shift = 0, more = 1; more && at + 6 <= 64; shift += 5, at += 6) {
        size |= (bits >> at & 31) << shift;
        more = bits >> at & 32;
    }
    struct cursor cursor = {.rest = block};
    cursor_bytes(&cursor, at <= 32 ? 4 : 8);
    return cursor_bytes(&cursor, size);
}

/* At the top, a block is a word with its id from the third bit on, a count of words, and those. */
static struct span find_blob(struct span bitcode, unsigned id)
{
    struct cursor cursor = {.rest = bitcode};
    cursor.failed = !span_is(cursor_bytes(&cursor, 4), "BC\xC0\xDE");
    while (cursor.rest.size && !cursor.failed) {
        const uint64_t start = cursor_number(&cursor, 4);
        const struct span block = cursor_bytes(&cursor, 4 * cursor_number(&cursor, 4));
        if ((start >> 2 & 0xFF) == id)
            return blob_of(block);
    }
    return span_of("");
}

/* Reads an offset and a count. */
static struct span take_range(struct cursor *cursor, struct span within, uint64_t item_size)
{
    struct cursor content = {.rest = within};
    cursor_bytes(&content, cursor_number(cursor, 4));
    return cursor_bytes(&content, item_size * cursor_number(cursor, 4));
}

void bitcode_visit_symbols(struct span bitcode,
                           void (*visit)(struct span name, bool is_defined, void *data), void *data)
{
    const struct span table = find_blob(bitcode, BLOCK_SYMBOLS);
    const struct span strings = find_blob(bitcode, BLOCK_STRINGS);
    struct cursor header = {.rest = table};
    cursor_bytes(&header, SYMBOLS_RANGE_OFFSET);
    for (struct cursor symbols = {.rest = take_range(&header, table, SYMBOL_SIZE)};
         symbols.rest.size;) {
        const struct span name = take_range(&symbols, strings, 1);
        cursor_bytes(&symbols, 8 + 4); /* its name in the module, and its comdat */
        const uint64_t flags = cursor_number(&symbols, 4);
        if (name.size && (flags & FLAG_GLOBAL))
            visit(name, !(flags & FLAG_UNDEFINED), data);
    }
}
