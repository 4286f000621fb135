#include "diagnostics/render.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/print.h"
#include "cli/tool.h"
#include "os/tool/terminal.h"

#define BOLD "1"
#define GREEN "1;32"

enum {
    TAB_WIDTH = 8,
    BYTES_AROUND_CARET = 100 /* generated source may be one endless line */
};

struct renderer {
    struct buf out;
    bool colour;
    const struct collection *collection;
    const char *last_path; /* includers are named when the file changes */
};

static void add_styled(struct renderer *renderer, const char *style, struct span text)
{
    if (renderer->colour)
        buf_printf(&renderer->out, "\033[%sm", style);
    add_escaped(&renderer->out, text, ESCAPE_LINE);
    if (renderer->colour)
        buf_add_text(&renderer->out, "\033[0m");
}

/* Adds text as it will look, tabs as spaces, and advances `width` by its columns. */
static void add_visible(struct buf *shown, struct span text, size_t *width)
{
    while (text.size) {
        uint32_t character = 0;
        const size_t valid = utf8_next(text, &character);
        const struct span one = {text.data, valid ? valid : 1};
        const size_t before = shown->size;
        if (text.data[0] == '\t')
            buf_printf(shown, "%*s", (int)(TAB_WIDTH - *width % TAB_WIDTH), "");
        else
            add_escaped(shown, one, ESCAPE_LINE);
        const size_t added = shown->size - before;
        *width += added == valid ? terminal_character_width(character) : added;
        text = span_after(text, one.size);
    }
}

static void add_gutter_line(struct renderer *renderer, uint64_t line, const char *style,
                            struct span text)
{
    if (line)
        buf_printf(&renderer->out, "%5" PRIu64 " | ", line);
    else
        buf_add_text(&renderer->out, "      | ");
    if (style)
        add_styled(renderer, style, text);
    else
        add_escaped(&renderer->out, text, ESCAPE_LINE);
    buf_add_char(&renderer->out, '\n');
}

static const char *character_start(const char *at, const char *end)
{
    while (at < end && ((unsigned char)*at & 0xC0) == 0x80)
        at++;
    return at;
}

/* Our own excerpt: the line around the caret, and marks under the word there. */
static void lay_out(const struct position *where, struct buf *shown, struct buf *marks)
{
    const struct span text = where->text;
    const char *end = span_end(text);
    const size_t offset = where->column ? where->column - 1 : 0;
    const char *caret = text.data + (offset < text.size ? offset : text.size);
    const char *from = caret - text.data > BYTES_AROUND_CARET
                           ? character_start(caret - BYTES_AROUND_CARET, caret)
                           : text.data;
    const char *to =
        end - caret > BYTES_AROUND_CARET ? character_start(caret + BYTES_AROUND_CARET, end) : end;

    size_t width = 0;
    add_visible(shown, span_of(from > text.data ? "..." : ""), &width);
    add_visible(shown, span_between(from, caret), &width);
    if (where->column)
        buf_printf(marks, "%*s^", (int)width, "");
    for (size_t i = 1; where->column && i < lex_word(caret, to).size; i++)
        buf_add_char(marks, '~');
    add_visible(shown, span_between(caret, to), &width);
    add_visible(shown, span_of(to < end ? "..." : ""), &width);
}

static void add_excerpt(struct renderer *renderer, const struct diagnostic *diagnostic)
{
    const struct position *where = &diagnostic->where;
    const struct span *drivers = diagnostic->excerpt.at;
    struct buf shown = {0};
    struct buf marks = {0};
    if (where->text.data)
        lay_out(where, &shown, &marks);
    /* Where the driver shows the same line, its marks say more: ranges, and what to insert. */
    const bool use_drivers =
        drivers && (!where->text.data || (span_equal(drivers[0], buf_span(&shown)) &&
                                          !span_is(span_trim(drivers[1]), "^")));
    if (use_drivers || where->text.data)
        add_gutter_line(renderer, where->line, NULL, use_drivers ? drivers[0] : buf_span(&shown));
    if (use_drivers || marks.size)
        add_gutter_line(renderer, 0, GREEN, use_drivers ? drivers[1] : buf_span(&marks));
    for (size_t i = 2; drivers && i < diagnostic->excerpt.count; i++)
        add_gutter_line(renderer, 0, GREEN, drivers[i]);
    renderer->out.failed |= shown.failed || marks.failed;
    buf_free(&shown);
    buf_free(&marks);
}

static const char *place_text(const struct position *where)
{
    if (where->line && where->column)
        return tool_printf("%s:%" PRIu64 ":%" PRIu64 ":", where->path, where->line, where->column);
    return where->line ? tool_printf("%s:%" PRIu64 ":", where->path, where->line)
                       : tool_printf("%s:", where->path);
}

static void end_headline(struct renderer *renderer, const struct diagnostic *diagnostic)
{
    if (renderer->collection->variant && diagnostic->severity != SEVERITY_NOTE)
        buf_printf(&renderer->out, " [with %s]", escaped(renderer->collection->variant));
    for (size_t i = 0; renderer->collection->devices > 1 && i < diagnostic->devices.count; i++)
        buf_printf(&renderer->out, "%s%s%s", i ? ", " : " [on ", escaped(diagnostic->devices.at[i]),
                   i + 1 == diagnostic->devices.count ? "]" : "");
    buf_add_char(&renderer->out, '\n');
}

static void add_diagnostic(struct renderer *renderer, const struct diagnostic *diagnostic)
{
    static const char *const colours[] = {[SEVERITY_REMARK] = "1;34",
                                          [SEVERITY_NOTE] = "1;36",
                                          [SEVERITY_WARNING] = "1;35",
                                          [SEVERITY_ERROR] = "1;31"};
    if (diagnostic->severity == SEVERITY_TEXT) {
        add_escaped(&renderer->out, diagnostic->message, ESCAPE_BLOCK);
        end_headline(renderer, diagnostic);
        return;
    }

    const struct position *where =
        diagnostic->where.path ? &diagnostic->where : &renderer->collection->program;
    if (diagnostic->severity != SEVERITY_NOTE && strcmp(where->path, renderer->last_path) != 0) {
        VEC_EACH(includer, &diagnostic->includers)
            buf_printf(&renderer->out, "In file included from %s\n", escaped(place_text(includer)));
        renderer->last_path = where->path;
    }
    add_styled(renderer, BOLD, span_of(place_text(where)));
    buf_add_char(&renderer->out, ' ');
    add_styled(renderer, colours[diagnostic->severity],
               span_of(tool_printf("%s:", severity_name(diagnostic->severity))));
    buf_add_char(&renderer->out, ' ');
    add_styled(renderer, diagnostic->severity >= SEVERITY_WARNING ? BOLD : "0",
               diagnostic->message);
    if (diagnostic->flag)
        buf_printf(&renderer->out, " [%s]", escaped(diagnostic->flag));
    end_headline(renderer, diagnostic);
    add_excerpt(renderer, diagnostic);
    VEC_EACH(note, &diagnostic->notes)
        add_diagnostic(renderer, note);
}

static bool wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    if (tool.colour != COLOUR_ON_TERMINAL)
        return tool.colour == COLOUR_ALWAYS;
    return (!refusal || !*refusal) && is_terminal(stream);
}

void render_diagnostics(FILE *stream, const struct collection *collection, bool with_remarks)
{
    struct renderer renderer = {.colour = collection->all.count && wants_colour(stream),
                                .collection = collection,
                                .last_path = ""};
    VEC_EACH(diagnostic, &collection->all)
        if (with_remarks || (*diagnostic)->severity != SEVERITY_REMARK)
            add_diagnostic(&renderer, *diagnostic);
    need_memory(!renderer.out.failed);
    if (renderer.out.size) {
        fflush(stdout);
        fputs(renderer.out.data, stream);
    }
    buf_free(&renderer.out);
}
