#include "key/condition.h"

#include "base/limits.h"

enum {
    MOST_DIGITS = 9 /* a longer number may overflow */
};

struct reader {
    struct span rest;
    const struct definers *definers;
    size_t depth;
    bool is_lost; /* nothing can be said of the whole condition */
};

static bool take(struct reader *reader, const char *mark)
{
    reader->rest = span_trim(reader->rest);
    if (!span_starts(reader->rest, mark))
        return false;
    reader->rest = span_after(reader->rest, strlen(mark));
    return true;
}

static struct span take_word(struct reader *reader)
{
    reader->rest = span_trim(reader->rest);
    const struct span word = lex_word(reader->rest.data, span_end(reader->rest));
    reader->rest = span_after(reader->rest, word.size);
    reader->is_lost |= word.size == 0;
    return word;
}

static bool may_be_defined(const struct definers *definers, struct span name)
{
    return definers->any || macro_may_be_built_in(name) ||
           span_matches(name, definers->of_driver) || macros_hold(definers->in_sight, name);
}

static enum truth read_defined(struct reader *reader)
{
    return may_be_defined(reader->definers, take_word(reader)) ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static enum truth read_number(struct reader *reader, struct span word)
{
    bool is_zero = true;
    reader->is_lost |= word.size > MOST_DIGITS;
    for (size_t i = 0; i < word.size; i++) {
        reader->is_lost |= !is_digit(word.data[i]);
        is_zero &= word.data[i] == '0';
    }
    return is_zero ? TRUTH_FALSE : TRUTH_TRUE;
}

static enum truth read_word(struct reader *reader)
{
    const struct span word = take_word(reader);
    if (span_is(word, "defined")) {
        const bool enclosed = take(reader, "(");
        const enum truth truth = read_defined(reader);
        reader->is_lost |= enclosed && !take(reader, ")");
        return truth;
    }
    if (word.size && is_digit(word.data[0]))
        return read_number(reader, word);
    /* A macro can hold operators: "0 && X" is true if X is "0 || 1". */
    reader->is_lost |= may_be_defined(reader->definers, word);
    return TRUTH_FALSE;
}

enum truth truth_not(enum truth truth)
{
    if (truth == TRUTH_UNKNOWN)
        return truth;
    return truth == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
}

static enum truth truth_and(enum truth a, enum truth b)
{
    if (a == TRUTH_FALSE || b == TRUTH_FALSE)
        return TRUTH_FALSE;
    return a == TRUTH_TRUE && b == TRUTH_TRUE ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static enum truth read_either(struct reader *reader);

static enum truth read_operand(struct reader *reader)
{
    enum truth truth = TRUTH_UNKNOWN;
    if (++reader->depth > MAX_MACRO_DEPTH) {
        reader->is_lost = true;
    } else if (take(reader, "!")) {
        truth = truth_not(read_operand(reader));
    } else if (take(reader, "(")) {
        truth = read_either(reader);
        reader->is_lost |= !take(reader, ")");
    } else {
        truth = read_word(reader);
    }
    reader->depth--;
    return truth;
}

static enum truth read_both(struct reader *reader)
{
    enum truth truth = read_operand(reader);
    while (!reader->is_lost && take(reader, "&&"))
        truth = truth_and(truth, read_operand(reader));
    return truth;
}

static enum truth read_either(struct reader *reader)
{
    enum truth truth = read_both(reader);
    while (!reader->is_lost && take(reader, "||"))
        truth = truth_not(truth_and(truth_not(truth), truth_not(read_both(reader))));
    return truth;
}

static enum truth read_all(struct span text, const struct definers *definers,
                           enum truth (*read)(struct reader *reader))
{
    struct reader reader = {.rest = text, .definers = definers};
    const enum truth truth = read(&reader);
    return reader.is_lost || span_trim(reader.rest).size ? TRUTH_UNKNOWN : truth;
}

enum truth condition_holds(struct span text, const struct definers *definers)
{
    return read_all(text, definers, read_either);
}

enum truth condition_is_defined(struct span text, const struct definers *definers)
{
    return read_all(text, definers, read_defined);
}
