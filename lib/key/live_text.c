#include "key/live_text.h"

#include "os/encoding.h"

/* An #if whose #endif has not come yet. */
struct group {
    bool is_in_dead_code;
    bool is_settled; /* an earlier branch is sure to be taken */
    bool is_dead;    /* the present branch */
};

struct reader {
    char *at;
    char *end;
    const struct definers *definers;
    struct arena *arena;
    VEC(struct group) groups;
};

static struct span rest_of_line(const struct reader *reader)
{
    const char *stop = memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
    return span_between(reader->at, stop ? stop : reader->end);
}

static bool is_at(const struct reader *reader, const char *mark)
{
    return span_starts(span_between(reader->at, reader->end), mark);
}

static bool is_at_line_end(const struct reader *reader)
{
    return reader->at == reader->end || *reader->at == '\n';
}

/* Compilers take some such bytes for blanks, and some for letters. */
static bool is_at_strange_byte(const struct reader *reader)
{
    if (is_at_line_end(reader))
        return false;
    const unsigned char byte = (unsigned char)*reader->at;
    return byte > '~' || byte == '\\' || (byte < ' ' && !is_space(*reader->at));
}

static void skip_blanks(struct reader *reader)
{
    while (!is_at_line_end(reader)) {
        size_t size = 1;
        if (is_at(reader, "/*") || is_at(reader, "//"))
            size = (size_t)(lex_comment_end(reader->at, reader->end) - reader->at);
        else if (!is_space(*reader->at))
            return;
        memset(reader->at, ' ', size);
        reader->at += size;
    }
}

/* For the rest of a line that compilers may split into tokens in different ways. It returns false
 * if a comment or a raw string could then reach into the next line. */
static bool pass_over_line(struct reader *reader)
{
    const struct span line = rest_of_line(reader);
    reader->at += line.size;
    return !lex_leaves_comment_open(line) && !span_find(line, "R\"");
}

/* Goes to the end of the line, and blanks its comments. In a condition, a '<' may open the name of
 * a header. */
static bool read_tokens(struct reader *reader, bool is_condition)
{
    for (skip_blanks(reader); !is_at_line_end(reader); skip_blanks(reader)) {
        const struct span word = lex_word(reader->at, reader->end);
        const bool is_quote = *reader->at == '"' || *reader->at == '\'';
        const char *next = is_quote ? lex_literal_end(reader->at, reader->end)
                                    : reader->at + (word.size ? word.size : 1);
        /* A word before a quote may open a raw string, or be a number that goes on. */
        if (!next || (is_condition && *reader->at == '<') ||
            (word.size && next < reader->end && (*next == '"' || *next == '\'')))
            return pass_over_line(reader);
        reader->at += next - reader->at;
    }
    return true;
}

static struct group *innermost(const struct reader *reader)
{
    return reader->groups.count ? &reader->groups.at[reader->groups.count - 1] : NULL;
}

static bool is_in_dead_code(const struct reader *reader)
{
    return innermost(reader) && innermost(reader)->is_dead;
}

/* Only some compilers know #elifdef and #elifndef, so those are unknown. */
static enum truth truth_of(const struct reader *reader, struct span name, struct span operand)
{
    if (span_is(name, "if") || span_is(name, "elif"))
        return condition_holds(operand, reader->definers);
    if (span_is(name, "ifdef"))
        return condition_is_defined(operand, reader->definers);
    if (span_is(name, "ifndef"))
        return truth_not(condition_is_defined(operand, reader->definers));
    return span_is(name, "else") ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

/* Sets `is_dead` for the directive's own line. */
static bool read_conditional(struct reader *reader, struct span name, bool *is_dead)
{
    if (!read_tokens(reader, true))
        return false;
    if (span_starts(name, "if") &&
        !VEC_PUSH(reader->arena, &reader->groups, (struct group){.is_in_dead_code = *is_dead}))
        return false;
    struct group *group = innermost(reader);
    if (!group)
        return false;
    *is_dead = group->is_in_dead_code || span_is(name, "ifdef") || span_is(name, "ifndef");
    if (span_is(name, "endif")) {
        reader->groups.count--;
        return true;
    }
    const enum truth truth = truth_of(reader, name, span_between(span_end(name), reader->at));
    group->is_dead = group->is_in_dead_code || group->is_settled || truth == TRUTH_FALSE;
    group->is_settled |= truth == TRUTH_TRUE;
    return true;
}

/* The reader is after the '#'. */
static bool read_directive(struct reader *reader, bool *is_dead)
{
    static const char *const conditionals[] = {"if",       "ifdef", "ifndef", "elif", "elifdef",
                                               "elifndef", "else",  "endif",  NULL};
    skip_blanks(reader);
    const struct span name = lex_word(reader->at, reader->end);
    reader->at += name.size;
    if (is_at_strange_byte(reader))
        return false;
    if (span_matches(name, conditionals))
        return read_conditional(reader, name, is_dead);
    *is_dead |= span_is(name, "undef");
    return span_is(name, "define") ? read_tokens(reader, false) : pass_over_line(reader);
}

/* Reads a line, with any comment that goes on in further lines. */
static bool read_line(struct reader *reader)
{
    char *start = reader->at;
    bool is_dead = is_in_dead_code(reader);
    bool is_understood = false;
    skip_blanks(reader);
    if (is_at(reader, "#") || is_at(reader, "%:")) {
        reader->at += *reader->at == '#' ? 1 : 2;
        is_understood = read_directive(reader, &is_dead);
    } else if (is_at_strange_byte(reader)) {
        is_understood = !span_has_any(rest_of_line(reader), "#%") && pass_over_line(reader);
    } else {
        is_understood = read_tokens(reader, false);
    }
    if (is_understood && is_dead)
        memset(start, ' ', (size_t)(reader->at - start));
    return is_understood;
}

struct live_text live_text_of(struct span spliced, const struct definers *definers,
                              struct arena *arena)
{
    char *copy = spliced.size ? arena_reserve(arena, spliced.size) : NULL;
    if (!copy)
        return (struct live_text){spliced, 0};
    struct reader reader = {copy, span_put(copy, spliced), definers, arena, {0}};
    if (is_at(&reader, UTF8_BOM))
        reader.at += strlen(UTF8_BOM);
    size_t understood = 0;
    while (reader.at < reader.end && read_line(&reader)) {
        reader.at += reader.at < reader.end;
        understood = (size_t)(reader.at - copy);
    }
    return (struct live_text){{copy, spliced.size}, understood};
}
