#include "key/scan.h"

#include <errno.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "key/lexer.h"
#include "key/liveness.h"
#include "key/macros.h"
#include "os/folder.h"
#include "os/self.h"

/* ---- Finding the files ----
 *
 * The part of a scan that finds the files which an include can name, on the disk and among the
 * embedded headers, and adds them to the graph. All its memory is in the scan's arena. */

struct finder {
    struct scan *scan;
    struct arena *arena;
    struct header_table *headers;
    struct cause *cause;
    struct map statuses; /* path -> struct file_status, so that each path is asked about once */
    struct map nodes;    /* file and folder -> node */
    struct map embedded; /* tidy name -> struct embedded */
    uint64_t bytes;
};

static const char *const system_folders[] = {"/usr/local/include", "/usr/include"};

struct embedded {
    const char *name;
    struct header header;
    struct scan_node *nodes[2]; /* by use */
    struct embedded *namesake;  /* the one before it */
};

/* An absent file has a status too. NULL means that the system could not tell. */
static const struct file_status *status_of_path(struct finder *finder, const char *path)
{
    static struct file_status absent;
    struct file_status *status = map_get(&finder->statuses, span_of(path));
    if (status)
        return status;

    struct file_status found;
    if (file_status(path, &found)) {
        status = arena_alloc(finder->arena, sizeof *status);
        if (status)
            *status = found;
    } else if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) {
        status = &absent;
    } else {
        struct error error;
        fail_errno(&error, "read", path);
        because(finder->cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
        return NULL;
    }
    if (status && map_put(&finder->statuses, finder->arena, span_of(path), status))
        return status;
    because_memory(finder->cause);
    return NULL;
}

static struct scan_node *add_node(struct finder *finder, const struct header *header,
                                  const char *path, enum include_use use)
{
    struct scan *scan = finder->scan;
    struct scan_node *node = arena_alloc(finder->arena, sizeof *node);
    if (!node || !VEC_PUSH(finder->arena, &scan->nodes, node)) {
        because_memory(finder->cause);
        return NULL;
    }
    *node = (struct scan_node){
        .header = header, .path = path, .use = use, .index = scan->nodes.count - 1};
    return node;
}

static bool within_limits(struct finder *finder, const char *path, const struct file_status *status)
{
    finder->bytes += status->stamp.size;
    finder->scan->endless = status->kind != FILE_REGULAR && strcmp(path, FILE_NULL) != 0;
    if (status->kind != FILE_REGULAR)
        return because(finder->cause, REASON_UNREADABLE_INCLUDE, "%s is not a regular file", path);
    if (finder->scan->nodes.count > MAX_INCLUDE_FILES)
        return because(finder->cause, REASON_LIMIT, "more than %d files are included",
                       MAX_INCLUDE_FILES);
    if (finder->bytes > MAX_SOURCE_SIZE)
        return because(finder->cause, REASON_LIMIT, "with %s the headers are larger than %d bytes",
                       path, MAX_SOURCE_SIZE);
    return true;
}

static struct scan_node *node_for(struct finder *finder, const char *path,
                                  const struct file_status *status, enum include_use use)
{
    const struct file_status *folder = status_of_path(finder, path_folder(finder->arena, path));
    if (!folder)
        return NULL;
    /* Wine gives all the host's disks one number, so the inodes alone could be another file's. */
    const uint64_t identity[] = {status->stamp.device,     status->stamp.inode,
                                 status->stamp.changed_ns, folder->stamp.device,
                                 folder->stamp.inode,      use};
    const struct span key = {(const char *)identity, sizeof identity};
    struct scan_node *node = map_get(&finder->nodes, key);
    if (node || !within_limits(finder, path, status))
        return node;

    const struct header *header = header_table_get(finder->headers, path, status, finder->cause);
    node = header ? add_node(finder, header, path, use) : NULL;
    if (node)
        map_put(&finder->nodes, finder->arena, key, node);
    return node;
}

static bool look_in(struct finder *finder, struct scan_edge *edge, const char *folder,
                    enum place place, size_t index)
{
    const char *path = path_join(finder->arena, folder, edge->name);
    const struct file_status *status = status_of_path(finder, path);
    if (!status)
        return false;
    if (status->kind == FILE_ABSENT || status->kind == FILE_FOLDER)
        return true;
    if (!folder_shows_driver(folder, arena_copy(finder->arena, edge->name)))
        return because(finder->cause, REASON_UNREADABLE_INCLUDE,
                       "the driver does not find %s, whose name is spelt otherwise on the disk",
                       path);
    struct scan_node *node = node_for(finder, path, status, edge->directive->use);
    if (node)
        VEC_PUSH(finder->arena, &edge->candidates, (struct candidate){node, path, place, index});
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

static void index_embedded(struct finder *finder)
{
    struct cursor cursor = {.rest = finder->scan->input.embedded};
    for (struct span header; record_next_named(&cursor, "header", &header);) {
        const char *name = embedded_name(finder->arena, record_text(header, "name"));
        struct embedded *file = arena_alloc(finder->arena, sizeof *file);
        if (!file)
            continue;
        /* A driver may take the later one, so what that includes must be seen too. */
        struct embedded *earlier = map_get(&finder->embedded, span_of(name));
        /* No file has this stamp. */
        *file = (struct embedded){
            name,
            {{UINT64_MAX, (uintptr_t)(header.data - finder->scan->input.embedded.data), 0, 0, 0},
             .text = record_get(header, "text")},
            {0},
            earlier};
        map_put(&finder->embedded, finder->arena, span_of(name), file);
    }
}

static bool add_embedded(struct finder *finder, struct scan_edge *edge, struct embedded *file)
{
    const enum include_use use = edge->directive->use;
    if (!file->nodes[USE_SOURCE] && !file->nodes[USE_DATA]) {
        file->header.digest = digest_of(file->header.text);
        lex(file->header.text, finder->arena, &file->header.lexed);
    }
    if (!file->nodes[use])
        file->nodes[use] = add_node(finder, &file->header, file->name, use);
    if (!file->nodes[use])
        return false;
    file->nodes[use]->embedded = true;
    VEC_PUSH(finder->arena, &edge->candidates,
             (struct candidate){file->nodes[use], file->name, PLACE_EMBEDDED, 0});
    return true;
}

static bool look_in_embedded(struct finder *finder, struct scan_edge *edge, const char *folder)
{
    if (finder->embedded.count == 0)
        return true;
    const char *name = embedded_name(finder->arena, path_join(finder->arena, folder, edge->name));
    for (struct embedded *file = map_get(&finder->embedded, span_of(name)); file;
         file = file->namesake)
        if (!add_embedded(finder, edge, file))
            return false;
    return true;
}

static bool look_beside(struct finder *finder, const struct scan_node *node, struct scan_edge *edge)
{
    const char *folder = path_folder(finder->arena, node->path);
    if (!node->embedded)
        return look_in(finder, edge, folder, PLACE_INCLUDER, 0);
    return strcmp(folder, ".") == 0 || look_in_embedded(finder, edge, folder);
}

/* The system folders come last for every driver: only #include_next gets past such a file. */
static bool found_by_all(const struct scan_edge *edge)
{
    VEC_EACH(candidate, &edge->candidates)
        if (candidate->place != PLACE_CURRENT && candidate->place != PLACE_VARIABLE &&
            candidate->place != PLACE_SOURCE_NAME)
            return true;
    return false;
}

/* Looks everywhere that any driver does, since they disagree about the order. */
static bool search(struct finder *finder, const struct scan_node *node, struct scan_edge *edge)
{
    const struct scan_input *input = &finder->scan->input;
    if (path_root_size(edge->name))
        return look_in(finder, edge, "", PLACE_ABSOLUTE, 0);
    if (node->path && edge->form == FORM_QUOTED && !look_beside(finder, node, edge))
        return false;
    if (!look_in_embedded(finder, edge, "") || !look_in(finder, edge, "", PLACE_CURRENT, 0))
        return false;

    size_t index = 0;
    VEC_EACH(item, &input->options->items) {
        const enum place place = item->from_driver ? PLACE_DRIVER_FOLDER : PLACE_FOLDER;
        if (item->kind == OPTION_FOLDER && item->folder != FOLDER_IGNORED &&
            !look_in(finder, edge, item->value, place, index++))
            return false;
    }
    if (input->options->source_name &&
        !look_in(finder, edge, path_folder(finder->arena, input->options->source_name),
                 PLACE_SOURCE_NAME, index++))
        return false;
    /* These count even after a find: clang moves an -I that is also among them to the end. */
    struct span folders = span_of(input->variable_folders);
    for (struct span folder;
         folders.size && span_split(&folders, driver_list_separator(), &folder);)
        if (!look_in(finder, edge, arena_copy(finder->arena, folder), PLACE_VARIABLE, index++))
            return false;
    if (!input->system_folders || (found_by_all(edge) && !node->header->lexed.includes_next))
        return true;
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (!look_in(finder, edge, system_folders[i], PLACE_SYSTEM, i))
            return false;
    return true;
}

/* Makes the source the first node of the scan. Whenever a call fails, `cause` says why. */
static bool finder_start(struct finder *finder, struct scan *scan, struct header_table *headers,
                         struct cause *cause)
{
    *finder =
        (struct finder){.scan = scan, .arena = &scan->arena, .headers = headers, .cause = cause};
    index_embedded(finder);
    return add_node(finder, &scan->source, NULL, USE_SOURCE) != NULL;
}

/* Gives the node this edge, with every file that a driver could take for it, if there is any. */
static bool finder_resolve(struct finder *finder, struct scan_node *node, struct scan_edge edge)
{
    if (!search(finder, node, &edge))
        return false;
    if (edge.candidates.count)
        VEC_PUSH(finder->arena, &node->edges, edge);
    return true;
}

/* ---- The scan ---- */

struct computed {
    struct scan_node *node;
    const struct directive *directive;
    header_names names;
    bool resolved;
    const char *trouble; /* why its names cannot be known, or NULL */
};

struct scanner {
    struct scan *scan;
    struct arena *arena;
    struct cause *cause;
    struct finder finder;
    struct macros macros;
    VEC(struct computed) computed;
    size_t followed; /* nodes whose directives have been followed */
    size_t defined;  /* nodes whose definitions are in `macros` */
};

static const char *node_name(const struct scan_node *node)
{
    return node->path ? node->path : "the source";
}

static bool follow_includes(struct scanner *scanner, struct scan_node *node)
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
    scan->pastes |= lexed->pastes;
    scan->imports |= lexed->imports;
    scan->includes_next |= lexed->includes_next;

    VEC_EACH(directive, &lexed->directives) {
        const struct scan_edge edge = {
            .directive = directive, .name = directive->operand, .form = directive->form};
        if (directive->form == FORM_COMPUTED)
            VEC_PUSH(scanner->arena, &scanner->computed,
                     (struct computed){.node = node, .directive = directive});
        else if (!finder_resolve(&scanner->finder, node, edge))
            return false;
    }
    return true;
}

/* Says which include it is that has the trouble. */
static bool blame(struct scanner *scanner, const struct computed *computed, enum reason reason,
                  const char *trouble)
{
    if (reason == REASON_MEMORY)
        return because_memory(scanner->cause);
    token_list tokens = {0};
    tokens_read(&tokens, scanner->arena, computed->directive->operand);
    const struct span operand = tokens_spell(tokens.at, tokens.count, scanner->arena, false);
    return because(scanner->cause, reason, "the include of %.200s in line %zu of %s %s",
                   operand.data, directive_line(computed->directive, &(struct line_counter){0}),
                   node_name(computed->node), trouble);
}

static bool expand_include(struct scanner *scanner, struct computed *computed)
{
    size_t next = computed->names.count;
    struct cause cause;
    if (!macros_expand(&scanner->macros, computed->directive->operand, &computed->names, &cause)) {
        if (cause.reason != REASON_COMPUTED_INCLUDE)
            return blame(scanner, computed, cause.reason, cause.text);
        /* The include may yet turn out to be in dead code. */
        computed->trouble = arena_copy(scanner->arena, span_of(cause.text));
    }
    for (; next < computed->names.count; next++) {
        const struct header_name *name = &computed->names.at[next];
        const struct scan_edge edge = {
            .directive = computed->directive, .name = name->name, .form = name->form};
        const size_t before = computed->node->edges.count;
        if (!finder_resolve(&scanner->finder, computed->node, edge))
            return false;
        /* A built name that matches no file may only show that a macro was out of sight. */
        computed->resolved |= !name->built || computed->node->edges.count > before;
    }
    return true;
}

static void define_macros(struct scanner *scanner)
{
    for (; scanner->defined < scanner->scan->nodes.count; scanner->defined++) {
        const struct scan_node *node = scanner->scan->nodes.at[scanner->defined];
        for (size_t i = 0; node->use == USE_SOURCE && i < node->header->lexed.defines.count; i++)
            macros_define(&scanner->macros, node->header->lexed.defines.at[i]);
    }
}

/* A file that a computed include finds may define more macros, so go round until none is new. */
static bool follow_all(struct scanner *scanner)
{
    struct scan *scan = scanner->scan;
    while (scanner->followed < scan->nodes.count) {
        while (scanner->followed < scan->nodes.count)
            if (!follow_includes(scanner, scan->nodes.at[scanner->followed++]))
                return false;
        if (scanner->computed.count)
            define_macros(scanner);
        VEC_EACH(computed, &scanner->computed)
            if (!expand_include(scanner, computed))
                return false;
    }
    return true;
}

static bool is_followed(const struct computed *computed)
{
    return computed->resolved && !computed->trouble;
}

/* An include that cannot be followed comes first, since it leaves the other files unknown. */
static bool judge_live_code(struct scanner *scanner, struct liveness *liveness, bool mentions_time)
{
    VEC_EACH(computed, &scanner->computed)
        if (!is_followed(computed) &&
            liveness_reaches(liveness, computed->node, computed->directive))
            return blame(scanner, computed, REASON_COMPUTED_INCLUDE,
                         computed->trouble ? computed->trouble : "cannot be resolved");
    const struct scan_node *user = NULL;
    const char *name = mentions_time ? liveness_time_macro(liveness, &user) : NULL;
    return !name || because(scanner->cause, REASON_TIME_MACRO, "%s uses %s", node_name(user), name);
}

static bool judge_pasted_names(struct scanner *scanner, struct liveness *liveness)
{
    const char *probe = liveness_pasted_name(liveness, lex_probes);
    const char *time = liveness_pasted_name(liveness, lex_time_macros);
    scanner->scan->uses_path |= liveness_pasted_name(liveness, lex_path_macros) != NULL;
    return (!probe && !time) ||
           because(scanner->cause, probe ? REASON_COMPUTED_INCLUDE : REASON_TIME_MACRO,
                   "## may put the name %s together", probe ? probe : time);
}

static bool all_provable(struct scanner *scanner)
{
    const struct options *options = scanner->scan->input.options;
    bool mentions_time = false;
    bool may_paste_name = false;
    bool all_followed = true;
    VEC_EACH(node, &scanner->scan->nodes) {
        const struct lexed *lexed = &(*node)->header->lexed;
        if ((*node)->use == USE_SOURCE && lexed->hidden_read)
            return because(scanner->cause, REASON_COMPUTED_INCLUDE, "%s uses %s", node_name(*node),
                           lexed->hidden_read);
        mentions_time |= (*node)->use == USE_SOURCE && lexed->mentions_time;
        may_paste_name |= (*node)->use == USE_SOURCE && lexed->has_piece && scanner->scan->pastes;
    }
    VEC_EACH(computed, &scanner->computed)
        all_followed &= is_followed(computed);
    if (all_followed && !mentions_time && !may_paste_name)
        return true;

    /* If a macro of an unknown driver brought an include without a name to life, the build would
     * fail, and nothing would be stored. With __DATE__ it would not. */
    const struct definers definers = {&scanner->macros, options->dialect.macros,
                                      options->has_trusted || ((mentions_time || may_paste_name) &&
                                                               !options->dialect.knows_macros)};
    struct liveness liveness = {0};
    define_macros(scanner);
    liveness_find(&liveness, scanner->scan, &definers);
    const bool provable = judge_live_code(scanner, &liveness, mentions_time) &&
                          (!may_paste_name || judge_pasted_names(scanner, &liveness));
    scanner->arena->failed |= liveness.arena.failed;
    liveness_free(&liveness);
    return provable;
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

static struct header_table *scan_headers(struct scan *scan)
{
    return scan->input.headers ? scan->input.headers : &scan->own_headers;
}

bool scan_run(struct scan *scan, const struct scan_input *input, struct cause *cause)
{
    struct scanner scanner = {
        .scan = scan,
        .arena = &scan->arena,
        .cause = cause,
        .macros = {.arena = &scan->arena},
    };
    scan_skip(scan, input);
    if (input->source.size > MAX_SOURCE_SIZE)
        return because(cause, REASON_LIMIT, "the source is larger than %d bytes", MAX_SOURCE_SIZE);
    lex(input->source, &scan->arena, &scan->source.lexed);
    lex_options(scan);

    const bool done = finder_start(&scanner.finder, scan, scan_headers(scan), cause) &&
                      follow_all(&scanner) && scan_digest(scan, cause) && all_provable(&scanner);
    return scan->arena.failed ? because_memory(cause) : done;
}

void scan_skip(struct scan *scan, const struct scan_input *input)
{
    scan->input = *input;
    scan->source = (struct header){.text = input->source, .digest = digest_of(input->source)};
}

bool scan_try_options(struct scan *scan, const struct options *options)
{
    struct scan trial = {0};
    struct scan_input input = scan->input;
    struct cause unused;
    input.options = options;
    input.headers = scan_headers(scan);
    if (!scan_run(&trial, &input, &unused) || !digest_equal(trial.digest, scan->digest)) {
        scan_free(&trial);
        return false;
    }
    trial.input.headers = scan->input.headers;
    trial.own_headers = scan->own_headers;
    arena_free(&scan->arena);
    *scan = trial;
    scan->nodes.at[0]->header = &scan->source;
    return true;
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

void embedded_add(struct buf *embedded, struct span name, struct span text)
{
    struct buf header = {0};
    record_add(&header, "name", name);
    record_add(&header, "text", text);
    record_add_buf(embedded, "header", &header);
    buf_free(&header);
}
