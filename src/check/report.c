#include "check/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "cli/print.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "os/folder.h"
#include "os/tool/terminal.h"

enum {
    MOST_NAMED = 4,
    COMMAND_END = 20 /* bytes that are shown of each end */
};

/* ---- Findings ---- */

/* Lists targets in the order of the columns. A group stands for its members if they are all there.
 */
static text_list short_targets(const struct grid *grid, const text_list *targets)
{
    text_list names = {0};
    VEC_EACH(column, &grid->columns) {
        bool is_whole = column->group != NULL;
        VEC_EACH(other, &grid->columns)
            if (is_whole && other->group && strcmp(other->group, column->group) == 0)
                is_whole = texts_hold(targets, other->name);
        const char *name = is_whole ? column->group : column->name;
        if (texts_hold(targets, column->name) && !texts_hold(&names, name))
            TOOL_PUSH(&names, name);
    }
    return names;
}

static const char *first_few(const text_list *list)
{
    return list->count <= MOST_NAMED
               ? format_list(list->at, list->count)
               : tool_printf("%s and %zu more", format_list(list->at, MOST_NAMED - 1),
                             list->count - (MOST_NAMED - 1));
}

void report_findings(const struct verdict *verdict, enum report_detail detail)
{
    VEC_EACH(each, &verdict->findings) {
        const struct distinct *distinct = *each;
        struct diagnostic diagnostic = distinct->finding.diagnostic;
        struct diagnostic *shown = &diagnostic;
        if (distinct->finding.is_known && detail != REPORT_VERBOSE)
            continue;
        diagnostic.devices = short_targets(verdict->results->grid, &diagnostic.devices);
        if (distinct->finding.is_known)
            diagnostic.message = span_of(tool_printf("%.*s [known]", SPAN_ARG(diagnostic.message)));
        /* With several devices, it names them. */
        render_diagnostics(
            stderr,
            &(struct collection){{&shown, 1, 1},
                                 distinct->row->where,
                                 distinct->variants.count ? first_few(&distinct->variants) : NULL,
                                 .devices = SIZE_MAX},
            true);
    }
}

/* ---- The table ---- */

typedef VEC(text_list) sheet;

/* The members of a group share a column of the table. */
static bool shares_column(const struct column *first, const struct column *other)
{
    return first == other ||
           (first->group && other->group && strcmp(first->group, other->group) == 0);
}

static bool starts_column(const struct grid *grid, const struct column *column)
{
    const struct column *first = grid->columns.at;
    while (!shares_column(first, column))
        first++;
    return first == column;
}

static const char *cell_text(const struct grid *grid, const struct row *row,
                             const struct column *column)
{
    static const char *const words[] = {
        [CELL_NOT_MEANT] = "-",   [CELL_PASSED] = "ok",           [CELL_WARNED] = "warning",
        [CELL_KNOWN] = "known",   [CELL_UNCHECKED] = "UNCHECKED", [CELL_SLOW] = "SLOW",
        [CELL_SPILLS] = "SPILLS", [CELL_LAUNCH] = "LAUNCH",       [CELL_ERROR] = "ERROR"};
    enum cell_status worst = CELL_NOT_MEANT;
    size_t members = 0;
    size_t count = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const enum cell_status status = cell_status(&row->cells[i]);
        if (!shares_column(column, &grid->columns.at[i]))
            continue;
        members++;
        count = status > worst ? 1 : count + (status == worst);
        worst = status > worst ? status : worst;
    }
    return count == members ? words[worst]
                            : tool_printf("%s %zu/%zu", words[worst], count, members);
}

static bool has_trouble(const struct grid *grid, const struct row *row)
{
    for (size_t i = 0; i < grid->columns.count; i++)
        if (cell_status(&row->cells[i]) > CELL_KNOWN)
            return true;
    return false;
}

/* A command can be longer than a terminal is wide. */
static const char *short_name(const struct row *row)
{
    const size_t size = strlen(row->name);
    if (!row->item->command || size <= 2 * COMMAND_END + 5)
        return row->name;
    return tool_printf("%.*s ... %s", COMMAND_END, row->name, row->name + size - COMMAND_END);
}

static sheet table_of(const struct results *results, enum report_detail detail)
{
    const struct grid *grid = results->grid;
    sheet lines = {0};
    for (size_t i = 0; i <= results->rows.count; i++) {
        const struct row *row = i ? results->rows.at[i - 1] : NULL;
        text_list line = {0};
        if (row && detail == REPORT_QUIET && !has_trouble(grid, row))
            continue;
        TOOL_PUSH(&line, row ? short_name(row) : "program");
        VEC_EACH(column, &grid->columns)
            if (starts_column(grid, column))
                TOOL_PUSH(&line, row             ? cell_text(grid, row, column)
                                 : column->group ? column->group
                                                 : column->name);
        TOOL_PUSH(&lines, line);
    }
    return lines;
}

static const char *change_text(const struct change *change)
{
    if (change->message)
        return tool_printf("fixed: %s", change->message);
    if (!change->kernel)
        return tool_printf("compile time %.2f s -> %.2f s", change->before, change->after);
    const char *unit = strcmp(change->what, figure_name(FIGURE_OCCUPANCY)) == 0 ? "%" : "";
    return tool_printf("%s %.0f%s -> %.0f%s", change->what, change->before, unit, change->after,
                       unit);
}

static void add_line(sheet *lines, const char *const *texts)
{
    text_list line = {0};
    for (; *texts; texts++)
        TOOL_PUSH(&line, *texts);
    TOOL_PUSH(lines, line);
}

/* The changes of one kernel share a line. */
static sheet changes_of(const struct verdict *verdict)
{
    sheet lines = {0};
    add_line(&lines, NAME_LIST("program", "target", "kernel", "since the baseline"));
    VEC_EACH(change, &verdict->changes) {
        const char **latest = &lines.at[lines.count - 1].at[3];
        if (change > verdict->changes.at && change->kernel && change[-1].kernel == change->kernel)
            *latest = tool_printf("%s, %s", *latest, change_text(change));
        else
            add_line(&lines, NAME_LIST(short_name(change->cell->row), change->cell->column->name,
                                       change->kernel ? change->kernel : "-", change_text(change)));
    }
    return lines;
}

const char *gap_text(const struct gap *gap)
{
    return tool_printf("cannot check %s%s%s: %s", first_few(&gap->programs),
                       gap->programs.count ? " on " : "",
                       format_list(gap->targets.at, gap->targets.count), gap->obstacle);
}

static text_list sentences_of(const struct verdict *verdict)
{
    const text_list *vendors = &verdict->other_vendors;
    text_list sentences = {0};
    VEC_EACH(note, &verdict->notes)
        TOOL_PUSH(&sentences, tool_printf("note: %s", *note));
    if (vendors->count)
        TOOL_PUSH(&sentences, tool_printf("note: this check cannot speak for the GPU drivers of %s",
                                          format_list(vendors->at, vendors->count)));
    VEC_EACH(gap, &verdict->gaps)
        TOOL_PUSH(&sentences, tool_printf("error: %s", gap_text(gap)));
    return sentences;
}

static const char *last_line(const struct verdict *verdict, uint64_t elapsed_ns)
{
    const struct totals *totals = &verdict->totals;
    const uint64_t counts[] = {totals->passed, totals->failed, totals->known, totals->unchecked};
    const char *const words[] = {"ok", "failed", "known to fail", "not checked"};
    return tool_printf("%s: %s on %s: %s%s%s (%s, %" PRIu64 " cached, %s)",
                       verdict->totals.failed ? "FAILED"
                       : verdict->gaps.count  ? "INCOMPLETE"
                                              : "passed",
                       plural(verdict->results->rows.count, "program", "programs"),
                       plural(verdict->results->grid->columns.count, "target", "targets"),
                       format_counts(counts, words, COUNT_OF(counts)), totals->warnings ? "; " : "",
                       totals->warnings ? plural(totals->warnings, "warning", "warnings") : "",
                       plural(totals->builds, "build", "builds"), totals->cached,
                       format_duration(elapsed_ns));
}

/* ---- On a terminal ---- */

static size_t width_of(const char *text)
{
    size_t width = 0;
    uint32_t character = 0;
    for (struct span rest = span_of(escaped(text)); rest.size;) {
        rest = span_after(rest, utf8_next(rest, &character));
        width += terminal_character_width(character);
    }
    return width;
}

static void print_sheet(sheet lines)
{
    if (lines.count < 2)
        return;
    const size_t columns = lines.at->count;
    size_t *widths = tool_alloc(columns * sizeof *widths);
    VEC_EACH(line, &lines)
        for (size_t i = 0; i < columns; i++)
            widths[i] = width_of(line->at[i]) > widths[i] ? width_of(line->at[i]) : widths[i];
    VEC_EACH(line, &lines)
        for (size_t i = 0; i < columns; i++)
            printf("%s%*s", escaped(line->at[i]),
                   i + 1 < columns ? (int)(widths[i] - width_of(line->at[i]) + 2) : 0,
                   i + 1 < columns ? "" : "\n");
    putchar('\n');
}

void report_verdict(const struct verdict *verdict, enum report_detail detail, uint64_t elapsed_ns)
{
    const text_list sentences = sentences_of(verdict);
    print_sheet(table_of(verdict->results, detail));
    print_sheet(changes_of(verdict));
    VEC_EACH(sentence, &sentences)
        puts(escaped(*sentence));
    puts(last_line(verdict, elapsed_ns));
}

/* ---- For GitHub ---- */

const char *github_workspace(void)
{
    const char *workspace = getenv("GITHUB_WORKSPACE");
    const char *real = workspace ? path_real(&tool.arena, workspace) : NULL;
    if (!span_is(span_of(getenv("GITHUB_ACTIONS")), "true"))
        return NULL;
    return real ? real : path_current(&tool.arena);
}

/* `special` has the bytes that would end this part of a command to the runner. */
static const char *for_runner(const char *text, const char *special)
{
    struct buf out = {0};
    for (text = escaped(text); *text; text++)
        buf_printf(&out, strchr(special, *text) ? "%%%02X" : "%c", *text);
    return tool_keep(&out).data;
}

static void annotate(FILE *stream, const struct verdict *verdict, const struct distinct *distinct)
{
    const struct diagnostic *diagnostic = &distinct->finding.diagnostic;
    const text_list targets = short_targets(verdict->results->grid, &diagnostic->devices);
    const char *root = github_workspace();
    const bool is_in_repository =
        !diagnostic->where.is_virtual && path_under(root, diagnostic->where.path)[0] != '/';
    const struct position *where = is_in_repository ? &diagnostic->where : &distinct->row->where;
    fprintf(stream, "::%s file=%s", distinct->finding.kind == FINDING_WARNING ? "warning" : "error",
            for_runner(path_under(root, where->path), "%:,"));
    if (where->line)
        fprintf(stream, ",line=%" PRIu64, where->line);
    if (where->column)
        fprintf(stream, ",col=%" PRIu64, where->column);
    fprintf(stream, ",title=%s::%s%s%s\n",
            for_runner(tool_printf("On %s", format_list(targets.at, targets.count)), "%:,"),
            is_in_repository ? ""
                             : for_runner(tool_printf("%s:%" PRIu64 ": ", diagnostic->where.path,
                                                      diagnostic->where.line),
                                          "%"),
            for_runner(arena_copy(&tool.arena, diagnostic->message), "%"),
            distinct->variants.count
                ? for_runner(tool_printf(" [with %s]", first_few(&distinct->variants)), "%")
                : "");
}

static void add_markdown(struct buf *out, const char *text)
{
    for (text = escaped(text); *text; text++)
        buf_printf(out, strchr("\\`*_[]<>|~&$@#!", *text) ? "\\%c" : "%c", *text);
}

static void add_markdown_table(struct buf *out, sheet lines)
{
    if (lines.count < 2)
        return;
    VEC_EACH(line, &lines) {
        VEC_EACH(text, line) {
            buf_add_text(out, "| ");
            add_markdown(out, *text);
            buf_add_char(out, ' ');
        }
        buf_add_text(out, "|\n");
        for (size_t i = 0; line == lines.at && i <= line->count; i++)
            buf_add_text(out, i < line->count ? "|---" : "|\n");
    }
    buf_add_char(out, '\n');
}

static void write_summary(const char *path, const struct verdict *verdict, uint64_t elapsed_ns)
{
    const text_list sentences = sentences_of(verdict);
    struct buf text = {0};
    buf_printf(&text, "\n### clcc check\n\n**%s**\n\n", last_line(verdict, elapsed_ns));
    add_markdown_table(&text, table_of(verdict->results, REPORT_USUAL));
    add_markdown_table(&text, changes_of(verdict));
    VEC_EACH(sentence, &sentences) {
        buf_add_text(&text, "- ");
        add_markdown(&text, *sentence);
        buf_add_char(&text, '\n');
    }
    if (!file_append(path, tool_keep(&text)))
        complain("warning: cannot write the step's summary %s: %s", path, strerror(errno));
}

void report_to_github(const struct verdict *verdict, uint64_t elapsed_ns)
{
    /* The runner reads both streams. */
    FILE *stream = tool.json ? stderr : stdout;
    const char *summary = getenv("GITHUB_STEP_SUMMARY");
    if (!github_workspace())
        return;
    VEC_EACH(gap, &verdict->gaps)
        fprintf(stream, "::error::%s\n", for_runner(gap_text(gap), "%"));
    VEC_EACH(distinct, &verdict->findings)
        if ((*distinct)->finding.kind != FINDING_REMARK && !(*distinct)->finding.is_known)
            annotate(stream, verdict, *distinct);
    if (summary && *summary)
        write_summary(summary, verdict, elapsed_ns);
}
