#include "diagnostics/sources.h"

#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/describe.h"
#include "key/lexer.h"
#include "os/encoding.h"
#include "os/tool/files.h"
#include "vendor/registry.h"

/* ---- Lines ---- */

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

static struct lines lines_read(struct span text)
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

/* The mark in force at a physical line. */
static const struct line_mark *lines_mark_at(const struct lines *lines, uint64_t physical)
{
    size_t i = lines->marks.count - 1;
    while (i > 0 && lines->marks.at[i].physical > physical)
        i--;
    return &lines->marks.at[i];
}

/* How many physical lines are presumed to be line `presumed` of `path`; sets the last of them. */
static size_t lines_find(const struct lines *lines, const char *path, uint64_t presumed,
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

/* ---- Sources ---- */

/* What drivers call the source. Intel gives it a number. */
static const char *const source_names[] = {
    "*/tempfile_??????.cl",
    "input.cl",
    "<kernel>",
    "<stdin>",
    "<source>",
    "*/input/Compile*Source*",
    "*/OCL[0-9]*T[0-9]*.cl",
};

/* The folders in which Rusticl and AMD's driver put embedded headers. */
static const char *const embedded_folders[] = {"*/openclon12/", "*/comgr-*/include/"};

/* The name that the application gave to an embedded header; any other path as it is. */
static const char *without_embedded_folder(const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_copy(&tool.arena, span_between(path, slash + 1));
        for (size_t i = 0; i < COUNT_OF(embedded_folders); i++)
            if (pattern_matches(embedded_folders[i], folder))
                return slash + 1;
    }
    return path;
}

static const char *absolute(const struct sources *sources, const char *path)
{
    return path_tidy(&tool.arena, path_join(&tool.arena, sources->directory, span_of(path)));
}

static struct source_file *add_file(struct sources *sources, struct source_file file)
{
    struct source_file *kept = tool_alloc(sizeof *kept);
    *kept = file;
    TOOL_PUSH(&sources->files, kept);
    return kept;
}

static void add_headers(struct sources *sources, struct span includes, struct span headers)
{
    struct map texts = {0};
    struct cursor cursor = {.rest = headers};
    for (struct field field; record_next(&cursor, &field);) {
        struct span *text = tool_alloc(sizeof *text);
        *text = field.value;
        need_memory(map_put(&texts, &tool.arena, field.name, text));
    }

    cursor = (struct cursor){.rest = includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        const uint64_t node = record_number(include, "node");
        const uint64_t includer = record_number(include, "includer");
        const char *path = record_text(include, "path");
        const struct span *text = map_get(&texts, record_get(include, "digest"));
        /* Files are listed after the one that first includes them, and numbered in that order. */
        if (node == sources->files.count && includer < node)
            add_file(sources, (struct source_file){
                                  .path = path_from_here(sources->directory, path),
                                  .digest = record_text(include, "digest"),
                                  .text = text ? *text : (struct span){0},
                                  .includer = sources->files.at[includer],
                                  .included_at = record_number(include, "line"),
                              });
        if (node < sources->files.count)
            need_memory(map_put(&sources->by_logged_path, &tool.arena,
                                span_of(absolute(sources, path)), sources->files.at[node]));
    }
}

struct sources sources_of_stored(const struct stored *stored, const char *file)
{
    const struct meta *meta = &stored->meta;
    const struct span text = stored_section(stored, SECTION_SOURCE);
    struct sources sources = {
        .directory = meta->directory,
        .from_memory = !file && !*meta->name,
        .physical_lines =
            vendor_dialect(vendor_named(meta->vendor), meta->driver).ignores_line_marks,
    };
    if (!file)
        file = *meta->name ? path_from_here(meta->directory, meta->name) : stored_name(stored);
    sources.source = add_file(
        &sources, (struct source_file){.path = file, .text = text.size ? text : (struct span){0}});
    add_headers(&sources, stored_section(stored, SECTION_INCLUDES),
                stored_section(stored, SECTION_HEADERS));
    return sources;
}

/* The file of today's scan that has this content; of several, the one in the same position. */
static const struct scan_node *same_content(const struct scan *scan, const struct source_file *file,
                                            size_t index)
{
    const struct scan_node *found = NULL;
    for (size_t i = 1; i < scan->nodes.count; i++)
        if ((!found || i == index) &&
            strcmp(digest_hex(scan->nodes.at[i]->header->digest).text, file->digest) == 0)
            found = scan->nodes.at[i];
    return found;
}

struct build_log build_log_of(const struct build *build, const struct result *result)
{
    return (struct build_log){build->plan, result->target, buf_span(&result->product.log),
                              buf_span(&result->product.output),
                              .hit = result->outcome == OUTCOME_HIT ? &result->key : NULL};
}

const char *build_log_label(const struct build_log *log)
{
    const char *label = plan_label(log->plan, &tool.arena);
    const char *application = log->plan->recipe.application;
    return label ? label : tool_printf("<%s>", application ? application : "source");
}

struct sources sources_of_log(const struct build_log *log)
{
    const struct plan *plan = log->plan;
    struct sources sources = {
        .directory = plan->directory,
        .from_memory = !plan_label(plan, &tool.arena),
        .physical_lines =
            vendor_dialect(log->target->vendor, log->target->driver_version).ignores_line_marks};
    struct buf own = {0};
    struct stored stored;
    const bool earlier =
        log->hit && catalog_get(*log->hit, ITEM_ENTRY, &stored) && stored_is_sound(&stored);
    if (earlier)
        sources.directory = stored.meta.directory;
    else
        describe_includes(&own, &plan->scan);
    sources.source = add_file(
        &sources, (struct source_file){.path = build_log_label(log), .text = plan->recipe.source});
    add_headers(&sources, earlier ? stored_section(&stored, SECTION_INCLUDES) : tool_keep(&own),
                span_of(""));

    for (size_t i = 1; i < sources.files.count; i++) {
        struct source_file *file = sources.files.at[i];
        const struct scan_node *node = same_content(&plan->scan, file, i);
        if (node) {
            file->path = sources.from_memory ? path_from_here(plan->directory, node->path)
                                             : path_tidy(&tool.arena, node->path);
            file->text = node->header->text;
        }
    }
    return sources;
}

/* NULL for a name that is not of a compiled file: one from #line, or the driver's own. */
static struct source_file *file_logged_as(const struct sources *sources, const char *path)
{
    uint64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(source_names); i++)
        if (pattern_matches(source_names[i], path))
            return sources->source;
    if (parse_number(span_of(path), &number))
        return sources->source;
    struct source_file *file = map_get(&sources->by_logged_path, span_of(absolute(sources, path)));
    return file ? file
                : map_get(&sources->by_logged_path,
                          span_of(absolute(sources, without_embedded_folder(path))));
}

static const struct lines *lines_of(struct source_file *file)
{
    if (file->lines.marks.count == 0)
        file->lines = lines_read(file->text);
    return &file->lines;
}

static void take_text(struct position *where, const struct lines *lines, uint64_t physical)
{
    if (physical < 1 || physical > lines->at.count)
        return;
    const struct span line = lines->at.at[physical - 1];
    where->text = (struct span){arena_copy(&tool.arena, line), line.size};
    /* clang counts a byte order mark as three columns, and editors do not. */
    if (physical == 1 && span_starts(where->text, UTF8_BOM)) {
        where->text = span_after(where->text, strlen(UTF8_BOM));
        where->column -= where->column > strlen(UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    }
}

/* Applies #line, so that such a driver's diagnostics read like the others', and merge with them. */
static void resolve_physical(struct source_file *file, struct position *where)
{
    const struct lines *lines = lines_of(file);
    const struct line_mark *mark = lines_mark_at(lines, where->line);
    take_text(where, lines, where->line);
    if (lines->uncertain || where->line < mark->physical)
        return;
    where->line = mark->presumed + (where->line - mark->physical);
    if (mark->path) {
        where->path = mark->path;
        where->is_virtual = false;
    }
}

/* Finds the text, if exactly one line of all those compiled answers to the place. */
static void resolve_presumed(struct sources *sources, const struct source_file *file,
                             struct position *where)
{
    const struct lines *home = NULL;
    uint64_t physical = 0;
    size_t found = 0;
    VEC_EACH(each, &sources->files) {
        if (file && *each != file)
            continue;
        const struct lines *lines = lines_of(*each);
        const size_t here = lines_find(lines, file ? NULL : where->path, where->line, &physical);
        found += here;
        home = here ? lines : home;
    }
    if (found == 1 && home && (!home->uncertain || lines_mark_at(home, physical) == home->marks.at))
        take_text(where, home, physical);
}

static struct source_file *resolve_location(struct sources *sources, struct position *where)
{
    struct source_file *file = file_logged_as(sources, where->path);
    if (file)
        where->path = file->path;
    where->is_virtual = file ? !file->includer && sources->from_memory : where->path[0] == '<';
    if (file && sources->physical_lines)
        resolve_physical(file, where);
    else if (!where->is_virtual || file)
        resolve_presumed(sources, file, where);
    return file;
}

/* Its name follows the type, or an attribute. */
static bool is_declared_at(struct span text, const char *at, size_t size)
{
    const struct span before = span_trim(span_between(text.data, at));
    return span_end(before) < at && (span_ends(before, "void") || span_ends(before, "))")) &&
           span_starts(span_trim(span_between(at + size, span_end(text))), "(");
}

struct position sources_find_function(struct sources *sources, const char *name)
{
    VEC_EACH(each, &sources->files) {
        struct source_file *file = *each;
        const char *at = file->text.size ? span_find(file->text, name) : NULL;
        while (at && !is_declared_at(file->text, at, strlen(name)))
            at = span_find(span_between(at + 1, span_end(file->text)), name);
        if (!at)
            continue;
        VEC_EACH(line, &lines_of(file)->at) {
            if (at >= span_end(*line))
                continue;
            struct position where = {file->path, (uint64_t)(line - file->lines.at.at) + 1,
                                     (uint64_t)(at - line->data) + 1,
                                     .is_virtual = !file->includer && sources->from_memory};
            resolve_physical(file, &where);
            return where;
        }
    }
    return (struct position){0};
}

/* PoCL names no includers, and clang only when they change: the scan knows a way to the file. */
static void add_own_includers(struct diagnostic *diagnostic, const struct sources *sources,
                              const struct source_file *file)
{
    if (!file->includer)
        return;
    add_own_includers(diagnostic, sources, file->includer);
    if (file->included_at)
        TOOL_PUSH(
            &diagnostic->includers,
            (struct position){.path = file->includer->path,
                              .line = file->included_at,
                              .is_virtual = !file->includer->includer && sources->from_memory});
}

void sources_resolve(struct sources *sources, struct diagnostic *diagnostic)
{
    if (!diagnostic->where.path)
        return;
    const struct source_file *file = resolve_location(sources, &diagnostic->where);
    if (diagnostic->where.is_virtual)
        diagnostic->includers.count = 0; /* "<command line>" is included from "<built-in>" */
    VEC_EACH(includer, &diagnostic->includers)
        resolve_location(sources, includer);
    if (file && diagnostic->includers.count == 0)
        add_own_includers(diagnostic, sources, file);
    VEC_EACH(note, &diagnostic->notes)
        sources_resolve(sources, note);
}
