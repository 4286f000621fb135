#include "key/scan.h"

#include <errno.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "key/macros.h"
#include "key/tokens.h"

static const char *const system_folders[] = {"/usr/local/include", "/usr/include"};

struct computed {
    struct scan_node *node;
    const struct directive *directive;
    header_names names;
    bool resolved;
};

struct embedded {
    const char *name;
    struct header header;
    struct scan_node *nodes[2]; /* by use */
    struct embedded *namesake;  /* the one before it */
};

struct scanner {
    struct scan *scan;
    struct arena *arena;
    struct header_table *headers;
    struct cause *cause;
    struct map statuses; /* path -> struct stat, so that each path is asked about once */
    struct map nodes;    /* file and folder -> node */
    struct map embedded; /* tidy name -> struct embedded */
    struct macros macros;
    VEC(struct computed) computed;
    size_t followed; /* nodes whose directives have been followed */
    size_t defined;  /* nodes whose definitions are in `macros` */
    uint64_t bytes;
};

static const char *node_name(const struct scan_node *node)
{
    return node->path ? node->path : "the source";
}

/* A mode of 0 stands for an absent file. NULL when there is no telling. */
static const struct stat *status_of(struct scanner *scanner, const char *path)
{
    static struct stat absent;
    struct stat *status = map_get(&scanner->statuses, span_of(path));
    if (status)
        return status;

    struct stat found;
    if (stat(path, &found) == 0) {
        status = arena_alloc(scanner->arena, sizeof *status);
        if (status)
            *status = found;
    } else if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) {
        status = &absent;
    } else {
        struct error error;
        fail_errno(&error, "read", path);
        because(scanner->cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
        return NULL;
    }
    if (status && map_put(&scanner->statuses, scanner->arena, span_of(path), status))
        return status;
    because_memory(scanner->cause);
    return NULL;
}

static struct scan_node *add_node(struct scanner *scanner, const struct header *header,
                                  const char *path, enum include_use use)
{
    struct scan *scan = scanner->scan;
    struct scan_node *node = arena_alloc(scanner->arena, sizeof *node);
    if (!node || !VEC_PUSH(scanner->arena, &scan->nodes, node)) {
        because_memory(scanner->cause);
        return NULL;
    }
    *node = (struct scan_node){
        .header = header, .path = path, .use = use, .index = scan->nodes.count - 1};
    return node;
}

static bool within_limits(struct scanner *scanner, const char *path, const struct stat *status)
{
    scanner->bytes += (uint64_t)status->st_size;
    scanner->scan->endless = !S_ISREG(status->st_mode) && strcmp(path, "/dev/null") != 0;
    if (!S_ISREG(status->st_mode))
        return because(scanner->cause, REASON_UNREADABLE_INCLUDE, "%s is not a regular file", path);
    if (scanner->scan->nodes.count > MAX_INCLUDE_FILES)
        return because(scanner->cause, REASON_LIMIT, "more than %d files are included",
                       MAX_INCLUDE_FILES);
    if (scanner->bytes > MAX_SOURCE_SIZE)
        return because(scanner->cause, REASON_LIMIT, "with %s the headers are larger than %d bytes",
                       path, MAX_SOURCE_SIZE);
    return true;
}

static struct scan_node *node_for(struct scanner *scanner, const char *path,
                                  const struct stat *status, enum include_use use)
{
    const struct stat *folder = status_of(scanner, path_folder(scanner->arena, path));
    if (!folder)
        return NULL;
    const uint64_t identity[] = {status->st_dev, status->st_ino, folder->st_dev, folder->st_ino,
                                 use};
    const struct span key = {(const char *)identity, sizeof identity};
    struct scan_node *node = map_get(&scanner->nodes, key);
    if (node || !within_limits(scanner, path, status))
        return node;

    const struct header *header = header_table_get(scanner->headers, path, status, scanner->cause);
    node = header ? add_node(scanner, header, path, use) : NULL;
    if (node)
        map_put(&scanner->nodes, scanner->arena, key, node);
    return node;
}

static bool look_in(struct scanner *scanner, struct scan_edge *edge, const char *folder,
                    enum place place, size_t index)
{
    const char *path = path_join(scanner->arena, folder, edge->name);
    const struct stat *status = status_of(scanner, path);
    if (!status)
        return false;
    if (status->st_mode == 0 || S_ISDIR(status->st_mode))
        return true;
    struct scan_node *node = node_for(scanner, path, status, edge->directive->use);
    if (node)
        VEC_PUSH(scanner->arena, &edge->candidates, (struct candidate){node, path, place, index});
    return node != NULL;
}

/* Some drivers write embedded headers to a folder, where "a/../b.h" is "b.h". */
static const char *embedded_name(struct arena *arena, const char *path)
{
    const char *name = "";
    struct span rest = span_of(path_tidy(arena, path));
    for (struct span step; span_split(&rest, '/', &step);)
        name = span_is(step, "..") && *name && strcmp(name, ".") != 0 &&
                       strcmp(path_leaf(name), "..") != 0
                   ? path_folder(arena, name)
                   : path_join(arena, name, step);
    return name;
}

static void index_embedded(struct scanner *scanner)
{
    struct cursor cursor = {.rest = scanner->scan->input.embedded};
    for (struct span header; record_next_named(&cursor, "header", &header);) {
        const char *name = embedded_name(scanner->arena, record_text(header, "name"));
        struct embedded *file = arena_alloc(scanner->arena, sizeof *file);
        if (!file)
            continue;
        /* A driver may take the later one, so what that includes must be seen too. */
        struct embedded *earlier = map_get(&scanner->embedded, span_of(name));
        /* No file has this stamp. */
        *file = (struct embedded){
            name,
            {{UINT64_MAX, (uintptr_t)(header.data - scanner->scan->input.embedded.data), 0, 0, 0},
             .text = record_get(header, "text")},
            {0},
            earlier};
        map_put(&scanner->embedded, scanner->arena, span_of(name), file);
    }
}

static bool add_embedded(struct scanner *scanner, struct scan_edge *edge, struct embedded *file)
{
    const enum include_use use = edge->directive->use;
    if (!file->nodes[USE_SOURCE] && !file->nodes[USE_DATA]) {
        file->header.digest = digest_of(file->header.text);
        lex(file->header.text, scanner->arena, &file->header.lexed);
    }
    if (!file->nodes[use])
        file->nodes[use] = add_node(scanner, &file->header, file->name, use);
    if (!file->nodes[use])
        return false;
    file->nodes[use]->embedded = true;
    VEC_PUSH(scanner->arena, &edge->candidates,
             (struct candidate){file->nodes[use], file->name, PLACE_EMBEDDED, 0});
    return true;
}

static bool look_in_embedded(struct scanner *scanner, struct scan_edge *edge, const char *folder)
{
    if (scanner->embedded.count == 0)
        return true;
    const char *name = embedded_name(scanner->arena, path_join(scanner->arena, folder, edge->name));
    for (struct embedded *file = map_get(&scanner->embedded, span_of(name)); file;
         file = file->namesake)
        if (!add_embedded(scanner, edge, file))
            return false;
    return true;
}

static bool look_beside(struct scanner *scanner, const struct scan_node *node,
                        struct scan_edge *edge)
{
    const char *folder = path_folder(scanner->arena, node->path);
    if (!node->embedded)
        return look_in(scanner, edge, folder, PLACE_INCLUDER, 0);
    return strcmp(folder, ".") == 0 || look_in_embedded(scanner, edge, folder);
}

/* The system folders come last for every driver: only #include_next gets past such a file. */
static bool found_by_all(const struct scan_edge *edge)
{
    VEC_EACH(candidate, &edge->candidates)
        if (candidate->place != PLACE_CURRENT)
            return true;
    return false;
}

/* Looks everywhere that any driver does, since they disagree about the order. */
static bool search(struct scanner *scanner, const struct scan_node *node, struct scan_edge *edge)
{
    const struct scan_input *input = &scanner->scan->input;
    if (span_starts(edge->name, "/"))
        return look_in(scanner, edge, "", PLACE_ABSOLUTE, 0);
    if (node->path && edge->form == FORM_QUOTED && !look_beside(scanner, node, edge))
        return false;
    if (!look_in_embedded(scanner, edge, "") || !look_in(scanner, edge, "", PLACE_CURRENT, 0))
        return false;

    size_t index = 0;
    VEC_EACH(item, &input->options->items) {
        const enum place place = item->from_driver ? PLACE_DRIVER_FOLDER : PLACE_FOLDER;
        if (item->kind == OPTION_FOLDER && !look_in(scanner, edge, item->value, place, index++))
            return false;
    }
    if (!input->system_folders || (found_by_all(edge) && !node->header->lexed.includes_next))
        return true;
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (!look_in(scanner, edge, system_folders[i], PLACE_SYSTEM, i))
            return false;
    return true;
}

static bool resolve(struct scanner *scanner, struct scan_node *node, struct scan_edge edge)
{
    if (!search(scanner, node, &edge))
        return false;
    if (edge.candidates.count)
        VEC_PUSH(scanner->arena, &node->edges, edge);
    return true;
}

static bool follow(struct scanner *scanner, struct scan_node *node)
{
    struct scan *scan = scanner->scan;
    const struct lexed *lexed = &node->header->lexed;
    if (node->use == USE_DATA)
        return true;
    if (lexed->too_tangled)
        return because(scanner->cause, REASON_LIMIT,
                       "the open comments and quotes of %s take more than %d passes to scan",
                       node_name(node), MAX_LEXER_PASSES);
    scan->uses_path |= lexed->uses_path;
    scan->imports |= lexed->imports;
    scan->includes_next |= lexed->includes_next;

    VEC_EACH(directive, &lexed->directives) {
        const struct scan_edge edge = {
            .directive = directive, .name = directive->operand, .form = directive->form};
        if (directive->form == FORM_COMPUTED)
            VEC_PUSH(scanner->arena, &scanner->computed,
                     (struct computed){.node = node, .directive = directive});
        else if (!resolve(scanner, node, edge))
            return false;
    }
    return true;
}

/* Puts "PATH:LINE: the include OPERAND" before what the cause says. */
static bool blame(struct scanner *scanner, const struct computed *computed)
{
    token_list tokens = {0};
    tokens_read(&tokens, scanner->arena, computed->directive->operand);
    const struct span operand = tokens_spell(tokens.at, tokens.count, scanner->arena, false);
    const struct cause inner = *scanner->cause;
    if (inner.reason == REASON_MEMORY)
        return false;
    return because(scanner->cause, inner.reason, "the include of %.200s in line %zu of %s %s",
                   operand.data, directive_line(computed->directive, &(struct line_counter){0}),
                   node_name(computed->node), inner.text);
}

static bool expand(struct scanner *scanner, struct computed *computed)
{
    size_t next = computed->names.count;
    if (!macros_expand(&scanner->macros, computed->directive->operand, &computed->names,
                       scanner->cause))
        return blame(scanner, computed);
    for (; next < computed->names.count; next++) {
        const struct header_name *name = &computed->names.at[next];
        const struct scan_edge edge = {
            .directive = computed->directive, .name = name->name, .form = name->form};
        const size_t before = computed->node->edges.count;
        if (!resolve(scanner, computed->node, edge))
            return false;
        /* A built name that matches no file may only show that a macro was out of sight. */
        computed->resolved |= !name->built || computed->node->edges.count > before;
    }
    return true;
}

/* A file that a computed include finds may define more macros, so go round until none is new. */
static bool follow_all(struct scanner *scanner)
{
    struct scan *scan = scanner->scan;
    while (scanner->followed < scan->nodes.count) {
        while (scanner->followed < scan->nodes.count)
            if (!follow(scanner, scan->nodes.at[scanner->followed++]))
                return false;
        for (; scanner->computed.count && scanner->defined < scan->nodes.count;
             scanner->defined++) {
            const struct scan_node *node = scan->nodes.at[scanner->defined];
            for (size_t i = 0; node->use == USE_SOURCE && i < node->header->lexed.defines.count;
                 i++)
                macros_define(&scanner->macros, node->header->lexed.defines.at[i]);
        }
        VEC_EACH(computed, &scanner->computed)
            if (!expand(scanner, computed))
                return false;
    }
    return true;
}

static bool all_provable(struct scanner *scanner)
{
    VEC_EACH(node, &scanner->scan->nodes) {
        const struct lexed *lexed = &(*node)->header->lexed;
        if ((*node)->use == USE_SOURCE && lexed->time_macro)
            return because(scanner->cause, REASON_TIME_MACRO, "%s uses %s", node_name(*node),
                           lexed->time_macro);
        if ((*node)->use == USE_SOURCE && lexed->hidden_read)
            return because(scanner->cause, REASON_COMPUTED_INCLUDE, "%s uses %s", node_name(*node),
                           lexed->hidden_read);
    }
    VEC_EACH(computed, &scanner->computed) {
        if (!computed->resolved) {
            because(scanner->cause, REASON_COMPUTED_INCLUDE, "cannot be resolved");
            return blame(scanner, computed);
        }
    }
    return true;
}

static void lex_define(struct scan *scan, struct span option)
{
    struct span value = option;
    struct span name = span_of("");
    span_split(&value, '=', &name);
    if (name.size == option.size)
        value = span_of("1");
    const char *line =
        arena_printf(&scan->arena, "#define %.*s %.*s", SPAN_ARG(name), SPAN_ARG(value));
    lex(span_of(line), &scan->arena, &scan->source.lexed);
}

/* Options count as lines of the source. Drivers keep, drop or unescape the quotes in a -D each
 * in their own way, so every reading is a definition in sight. */
static void lex_options(struct scan *scan)
{
    VEC_EACH(item, &scan->input.options->items) {
        if (item->kind == OPTION_INCLUDE)
            VEC_PUSH(&scan->arena, &scan->source.lexed.directives,
                     (struct directive){FORM_QUOTED, USE_SOURCE, span_of(item->value), NULL});
        if (item->kind != OPTION_DEFINE)
            continue;
        lex_define(scan, span_of(item->value));
        if (!span_is(item->typed, item->value))
            lex_define(scan, item->typed);
    }
}

bool scan_run(struct scan *scan, const struct scan_input *input, struct cause *cause)
{
    struct scanner scanner = {
        .scan = scan,
        .arena = &scan->arena,
        .headers = input->headers ? input->headers : &scan->own_headers,
        .cause = cause,
        .macros = {.arena = &scan->arena},
    };
    scan_skip(scan, input);
    if (input->source.size > MAX_SOURCE_SIZE)
        return because(cause, REASON_LIMIT, "the source is larger than %d bytes", MAX_SOURCE_SIZE);
    lex(input->source, &scan->arena, &scan->source.lexed);
    lex_options(scan);
    index_embedded(&scanner);

    const bool done = add_node(&scanner, &scan->source, NULL, USE_SOURCE) && follow_all(&scanner) &&
                      scan_digest(scan, cause) && all_provable(&scanner);
    return scan->arena.failed ? because_memory(cause) : done;
}

void scan_skip(struct scan *scan, const struct scan_input *input)
{
    scan->input = *input;
    scan->source = (struct header){.text = input->source, .digest = digest_of(input->source)};
}

bool scan_unchanged(const struct scan *scan, struct cause *cause)
{
    if (scan->nodes.count == 0)
        return true;
    struct scan again = {0};
    struct scan_input input = scan->input;
    input.headers = NULL;
    bool same = scan_run(&again, &input, cause);
    for (size_t i = 1; same && i < scan->nodes.count && i < again.nodes.count; i++) {
        const struct scan_node *node = scan->nodes.at[i];
        if (!span_equal(stamp_span(&node->header->stamp),
                        stamp_span(&again.nodes.at[i]->header->stamp)))
            same = because(cause, REASON_SOURCE_CHANGED, "%s changed during the build", node->path);
    }
    if (same && !digest_equal(scan->digest, again.digest))
        same = because(cause, REASON_SOURCE_CHANGED, "the headers changed during the build");
    scan_free(&again);
    return same;
}

void scan_free(struct scan *scan)
{
    arena_free(&scan->arena);
    header_table_free(&scan->own_headers);
    *scan = (struct scan){0};
}

const char *place_name(enum place place)
{
    static const char *const names[] = {
        [PLACE_ABSOLUTE] = "absolute",       [PLACE_INCLUDER] = "includer",
        [PLACE_CURRENT] = "current",         [PLACE_FOLDER] = "-I",
        [PLACE_DRIVER_FOLDER] = "driver -I", [PLACE_SYSTEM] = "system",
        [PLACE_EMBEDDED] = "embedded",
    };
    return names[place];
}

void embedded_add(struct buf *embedded, struct span name, struct span text)
{
    struct buf header = {0};
    record_add(&header, "name", name);
    record_add(&header, "text", text);
    record_add_buf(embedded, "header", &header);
    buf_free(&header);
}
