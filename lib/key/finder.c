#include "key/finder.h"

#include <errno.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "os/folder.h"
#include "os/self.h"

static const char *const system_folders[] = {"/usr/local/include", "/usr/include"};

struct embedded {
    const char *name;
    struct header header;
    struct scan_node *nodes[2]; /* by use */
    struct embedded *namesake;  /* the one before it */
};

/* An absent file has a status too. NULL means that the system could not tell. */
static const struct file_status *status_of(struct finder *finder, const char *path)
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
    const struct file_status *folder = status_of(finder, path_folder(finder->arena, path));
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
    const struct file_status *status = status_of(finder, path);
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

bool finder_start(struct finder *finder, struct scan *scan, struct header_table *headers,
                  struct cause *cause)
{
    *finder =
        (struct finder){.scan = scan, .arena = &scan->arena, .headers = headers, .cause = cause};
    index_embedded(finder);
    return add_node(finder, &scan->source, NULL, USE_SOURCE) != NULL;
}

bool finder_resolve(struct finder *finder, struct scan_node *node, struct scan_edge edge)
{
    if (!search(finder, node, &edge))
        return false;
    if (edge.candidates.count)
        VEC_PUSH(finder->arena, &node->edges, edge);
    return true;
}
