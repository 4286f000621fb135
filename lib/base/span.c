#include "base/span.h"

const char *span_find(struct span span, const char *text)
{
    for (const char *at;
         span.size && (at = *text ? memchr(span.data, *text, span.size) : span.data);) {
        span = span_between(at, span_end(span));
        if (span_starts(span, text))
            return at;
        span = span_after(span, 1);
    }
    return NULL;
}

const char *span_find_last(struct span span, char byte)
{
    while (span.size--)
        if (span.data[span.size] == byte)
            return span.data + span.size;
    return NULL;
}

bool span_is_any_case(struct span span, const char *text)
{
    for (size_t i = 0; i < span.size; i++)
        if (!text[i] || to_lower(span.data[i]) != to_lower(text[i]))
            return false;
    return text[span.size] == '\0';
}

bool span_holds_any_case(struct span span, const char *text)
{
    while (!span_is_any_case(span_first(span, strlen(text)), text)) {
        if (span.size == 0)
            return false;
        span = span_after(span, 1);
    }
    return true;
}

bool span_has_any(struct span span, const char *bytes)
{
    for (; *bytes && span.size; bytes++)
        if (memchr(span.data, *bytes, span.size))
            return true;
    return false;
}

bool span_matches(struct span span, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        struct span pattern = span_of(*patterns);
        struct span subject = span;
        if (span_ends(pattern, "*") && subject.size >= --pattern.size)
            subject.size = pattern.size;
        if (span_equal(subject, pattern))
            return true;
    }
    return false;
}

struct span span_trim(struct span span)
{
    while (span.size && is_space(span.data[0]))
        span = span_after(span, 1);
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    return span;
}

bool span_split(struct span *rest, char separator, struct span *piece)
{
    if (rest->size == 0)
        return false;
    const char *found = memchr(rest->data, separator, rest->size);
    *piece = found ? span_between(rest->data, found) : *rest;
    *rest = span_after(*rest, piece->size + (found ? 1 : 0));
    return true;
}

bool span_is_word(struct span text, const char *word)
{
    if (text.size != strlen(word))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] == '-' ? '_' : to_lower(text.data[i])) != to_lower(word[i]))
            return false;
    return true;
}
