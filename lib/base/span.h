/* A borrowed run of bytes. It owns nothing and need not end in NUL. */
#ifndef CLCC_BASE_SPAN_H
#define CLCC_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(PRINTF_STYLE, format_index, first)))

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For "%.*s". */
#define SPAN_ARG(span) (int)(span).size, (span).data

struct span {
    const char *data;
    size_t size;
};

/* NULL gives the empty span. */
static inline struct span span_of(const char *text)
{
    return text ? (struct span){text, strlen(text)} : (struct span){"", 0};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.data + span.size;
}

/* What follows the first `count` bytes, which must exist. */
static inline struct span span_after(struct span span, size_t count)
{
    return (struct span){span.data + count, span.size - count};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

static inline bool span_starts(struct span span, const char *prefix)
{
    const size_t size = strlen(prefix);
    return span.size >= size && (size == 0 || memcmp(span.data, prefix, size) == 0);
}

static inline bool span_ends(struct span span, const char *suffix)
{
    const size_t size = strlen(suffix);
    return span.size >= size && span_is(span_after(span, span.size - size), suffix);
}

/* The first `size` bytes, or all of them if there are fewer. */
static inline struct span span_first(struct span span, size_t size)
{
    return (struct span){span.data, size < span.size ? size : span.size};
}

/* What precedes the first `byte` in a string, or all of the string. */
static inline struct span span_until(const char *text, char byte)
{
    const char *found = strchr(text, byte);
    return found ? span_between(text, found) : span_of(text);
}

/* Copies the bytes, without a NUL, and returns the end of the copy. */
static inline char *span_put(char *into, struct span span)
{
    return (char *)memcpy(into, span.data, span.size) + span.size;
}

/* The first place where `text` occurs, or NULL. For whole files, see search_bytes in lib/os. */
const char *span_find(struct span span, const char *text);

/* The last place of `byte`, or NULL. */
const char *span_find_last(struct span span, char byte);

/* Whether the span equals `text`, or holds it, in any ASCII letter case. */
bool span_is_any_case(struct span span, const char *text);
bool span_holds_any_case(struct span span, const char *text);

/* Whether the span holds any byte of `bytes`. */
bool span_has_any(struct span span, const char *bytes);

/* Whether the span equals one of the patterns, a list that ends in NULL. A pattern that ends in
 * '*' matches as a prefix. A NULL list matches nothing. */
bool span_matches(struct span span, const char *const *patterns);

/* Whether it is `word`, in any letter case and with '-' for '_'. */
bool span_is_word(struct span text, const char *word);

/* Without ASCII white space at either end. */
struct span span_trim(struct span span);

/* Takes the text up to the next `separator` off the front of `rest`. False when none is left. */
bool span_split(struct span *rest, char separator, struct span *piece);

/* The tests below ignore the application's locale. */
static inline bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline char to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

#endif
