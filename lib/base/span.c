#include "base/span.h"

const char *span_find(struct span span, const char *text)
{
    return span.size ? memmem(span.data, span.size, text, strlen(text)) : NULL;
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
