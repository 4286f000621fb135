#include "key/splice.h"

static const char *find_byte(const char *from, const char *end, char byte)
{
    const char *found = memchr(from, byte, (size_t)(end - from));
    return found ? found : end;
}

static char trigraph_at(const char *at, const char *end)
{
    static const char third[] = "=/'()!<>-";
    static const char meaning[] = "#\\^[]|{}~";
    if (end - at < 3 || at[0] != '?' || at[1] != '?')
        return '\0';
    const char *found = memchr(third, at[2], sizeof third - 1);
    return (char)(found ? meaning[found - third] : '\0');
}

struct span splice_trigraphs(struct span text, struct arena *arena)
{
    const char *end = span_end(text);
    const char *at = find_byte(text.data, end, '?');
    while (at < end && !trigraph_at(at, end))
        at = find_byte(at + 1, end, '?');
    char *copy = at < end ? arena_reserve(arena, text.size) : NULL;
    if (!copy)
        return text;

    char *out = copy;
    for (at = text.data; at < end; out++) {
        const char meaning = trigraph_at(at, end);
        *out = (char)(meaning ? meaning : *at);
        at += meaning ? 3 : 1;
    }
    return span_between(copy, out);
}

static struct span mend_line_ends(struct span text, struct arena *arena)
{
    const char *end = span_end(text);
    char *copy = NULL;
    for (const char *at = text.data; (at = find_byte(at, end, '\r')) < end; at++) {
        if ((at + 1 < end && at[1] == '\n') || (at > text.data && at[-1] == '\n'))
            continue;
        if (!copy) {
            copy = arena_reserve(arena, text.size);
            if (!copy)
                return text;
            memcpy(copy, text.data, text.size);
        }
        copy[at - text.data] = '\n';
    }
    return copy ? (struct span){copy, text.size} : text;
}

/* Where the line goes on if the backslash continues it, else NULL. clang allows blanks after it. */
static const char *continuation(const char *backslash, const char *end)
{
    const char *at = backslash + 1;
    while (at < end && *at != '\n' && is_space(*at))
        at++;
    if (at == end || *at != '\n')
        return NULL;
    const bool lf_cr = at[-1] != '\r' && at + 1 < end && at[1] == '\r';
    return at + (lf_cr ? 2 : 1);
}

static const char *next_splice(const char *at, const char *end)
{
    while ((at = find_byte(at, end, '\\')) < end && !continuation(at, end))
        at++;
    return at;
}

struct span splice_lines(struct span text, struct arena *arena)
{
    text = mend_line_ends(text, arena);
    const char *end = span_end(text);
    const char *splice = next_splice(text.data, end);
    char *copy = splice < end ? arena_reserve(arena, text.size) : NULL;
    if (!copy)
        return text;

    char *out = copy;
    size_t owed = 0;
    for (const char *at = text.data;; splice = next_splice(at, end)) {
        const char *line_end = owed ? find_byte(at, splice, '\n') : splice;
        out = span_put(out, span_between(at, line_end));
        if (line_end < splice) {
            memset(out, '\n', owed);
            out = span_put(out + owed, span_between(line_end, splice));
            owed = 0;
        }
        if (splice == end)
            return span_between(copy, out);
        at = continuation(splice, end);
        owed++;
    }
}
