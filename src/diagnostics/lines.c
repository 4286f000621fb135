#include "diagnostics/lines.h"

#include "base/record.h"
#include "cli/tool.h"
#include "key/lexer.h"

/* `rest` follows "#line", or the '#' of "# 12 "file"". */
static void add_mark(struct lines *lines, struct span rest, size_t depth)
{
    const char *end = span_end(rest);
    const struct span number = lex_word(lex_skip_blanks(rest.data, end), end);
    const char *name = lex_skip_blanks(span_end(number), end);
    const char *name_end = name < end && *name == '"' ? lex_literal_end(name, end) : NULL;
    struct line_mark mark = {lines->at.count + 1, 0, lines->marks.at[lines->marks.count - 1].path};
    if (name_end)
        mark.path = arena_copy(&tool.arena, span_between(name + 1, name_end - 1));
    lines->uncertain |=
        !parse_number(number, &mark.presumed) || (name < end && !name_end) || depth > 0;
    TOOL_PUSH(&lines->marks, mark);
}

static void read_directive(struct lines *lines, struct span line, size_t *depth)
{
    const char *end = span_end(line);
    const char *hash = lex_skip_blanks(line.data, end);
    if (hash == end || *hash != '#')
        return;
    const struct span word = lex_word(lex_skip_blanks(hash + 1, end), end);
    if (span_starts(word, "if"))
        ++*depth;
    else if (span_is(word, "endif") && *depth > 0)
        --*depth;
    else if (span_is(word, "line"))
        add_mark(lines, span_between(span_end(word), end), *depth);
    else if (word.size && is_digit(word.data[0]))
        add_mark(lines, span_between(word.data, end), *depth);
}

struct lines lines_read(struct span text)
{
    struct lines lines = {0};
    size_t depth = 0;
    TOOL_PUSH(&lines.marks, (struct line_mark){1, 1, NULL});
    while (text.size) {
        struct span line = {text.data, 0};
        while (line.size < text.size && text.data[line.size] != '\n' &&
               text.data[line.size] != '\r')
            line.size++;
        text = span_after(text, line.size);
        if (text.size)
            text = span_after(text, span_starts(text, "\r\n") ? 2 : 1);
        TOOL_PUSH(&lines.at, line);
        read_directive(&lines, line, &depth);
    }
    return lines;
}

const struct line_mark *lines_mark_at(const struct lines *lines, uint64_t physical)
{
    size_t i = lines->marks.count - 1;
    while (i > 0 && lines->marks.at[i].physical > physical)
        i--;
    return &lines->marks.at[i];
}

size_t lines_find(const struct lines *lines, const char *path, uint64_t presumed,
                  uint64_t *physical)
{
    size_t found = 0;
    for (size_t i = 0; i < lines->marks.count; i++) {
        const struct line_mark *mark = &lines->marks.at[i];
        /* The line before the next mark is its directive, and no place for a diagnostic. */
        const uint64_t end =
            i + 1 < lines->marks.count ? mark[1].physical - 1 : lines->at.count + 1;
        const bool same_path =
            path && mark->path ? strcmp(path, mark->path) == 0 : path == mark->path;
        if (same_path && presumed >= mark->presumed &&
            presumed - mark->presumed < end - mark->physical) {
            *physical = mark->physical + (presumed - mark->presumed);
            found++;
        }
    }
    return found;
}
