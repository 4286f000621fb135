#include "key/scan_graph.h"

#include "base/limits.h"

/* ---- The headers that have been read ---- */

void header_table_free(struct header_table *table)
{
    arena_free(&table->arena);
    *table = (struct header_table){0};
}

static bool read_text(struct header *header, struct arena *arena, const char *path,
                      struct cause *cause)
{
    /* Room for one byte more shows a file that is longer than it claims, as those in /proc are. */
    const size_t size = (size_t)header->stamp.size;
    char *text = arena_reserve(arena, size + 1);
    if (!text)
        return because_memory(cause);

    struct error error;
    struct file_status status;
    const int fd = file_open_regular(path, &status, &error);
    if (fd < 0)
        return because(cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
    const ptrdiff_t got = file_read_at(fd, text, size + 1, 0);
    if (got < 0)
        fail_errno(&error, "read", path);
    file_close(fd);
    if (got < 0)
        return because(cause, REASON_UNREADABLE_INCLUDE, "%s", error.text);
    if ((size_t)got != size || !span_equal(stamp_span(&status.stamp), stamp_span(&header->stamp)))
        return because(cause, REASON_SOURCE_CHANGED, "%s changed while it was being read", path);
    header->text = (struct span){text, size};
    return true;
}

const struct header *header_table_get(struct header_table *table, const char *path,
                                      const struct file_status *status, struct cause *cause)
{
    const struct stamp stamp = status->stamp;
    struct header *header = map_get(&table->by_stamp, stamp_span(&stamp));
    if (header)
        return header;

    header = arena_alloc(&table->arena, sizeof *header);
    if (header) {
        header->stamp = stamp;
        if (!read_text(header, &table->arena, path, cause))
            return NULL;
        header->digest = digest_of(header->text);
        if (header_is_outline(header->text))
            digest_parse(span_first(span_after(header->text, strlen(OUTLINE_MARK)), DIGEST_DIGITS),
                         &header->digest);
        lex(header->text, &table->arena, &header->lexed);
    }
    if (!header || table->arena.failed ||
        !map_put(&table->by_stamp, &table->arena, stamp_span(&stamp), header)) {
        because_memory(cause);
        return NULL;
    }
    return header;
}

/* ---- Its digest ----
 *
 * Hashes the include graph by content, with no path in it.
 *
 * A node's digest covers its text and, for each name that it asks for, the digests of the files
 * that could be picked. Equal copies of a file therefore count as one. Where it matters which
 * file is which (an include cycle, #pragma once, #import, #include_next) the files concerned
 * are numbered in the order met, and the number is hashed too. */

enum visit {
    VISIT_NONE,
    VISIT_OPEN,
    VISIT_DONE,
};

struct node_state {
    enum visit visit;
    uint64_t cycle_label; /* not 0 if something below the node includes it again */
    struct digest digest;
};

struct hasher {
    struct scan *scan;
    struct node_state *states;
    struct map file_labels; /* stamp -> uint64_t */
    uint64_t labels;
    struct buf bytes;
};

/* What stands for a node in its includer. One that is still open stands as its label. */
static struct digest reference(struct hasher *hasher, const struct scan_node *node)
{
    struct node_state *state = &hasher->states[node->index];
    if (state->visit == VISIT_OPEN && !state->cycle_label) {
        state->cycle_label = ++hasher->labels;
        for (size_t i = 0; i < sizeof state->cycle_label; i++)
            state->digest.bytes[i] = (unsigned char)(state->cycle_label >> (8 * i));
    }
    return state->digest;
}

static uint64_t file_label(struct hasher *hasher, const struct scan_node *node)
{
    struct scan *scan = hasher->scan;
    const struct span key = stamp_span(&node->header->stamp);
    if (!node->path || !(node->header->lexed.once || scan->imports || scan->includes_next))
        return 0;
    uint64_t *label = map_get(&hasher->file_labels, key);
    if (label)
        return *label;
    label = arena_alloc(&scan->arena, sizeof *label);
    if (!label || !map_put(&hasher->file_labels, &scan->arena, key, label))
        return 0;
    *label = ++hasher->labels;
    return *label;
}

/* Whether every driver looks in that place for such an include. */
static bool always_searched(const struct scan *scan, const struct scan_node *node,
                            const struct scan_edge *edge, enum place place)
{
    const bool is_beside_source = !node->path && edge->form == FORM_QUOTED;
    if (place == PLACE_CURRENT)
        return is_beside_source && !scan->input.skips_current_folder;
    if (place == PLACE_SOURCE_NAME)
        return is_beside_source;
    return place != PLACE_SYSTEM && place != PLACE_VARIABLE;
}

/* Whether all drivers get the same text, wherever they look first. */
static bool is_unanimous(struct hasher *hasher, const struct scan_node *node,
                         const struct scan_edge *edge)
{
    const struct digest first = reference(hasher, edge->candidates.at[0].node);
    bool found_by_all = false;
    VEC_EACH(candidate, &edge->candidates) {
        if (!digest_equal(reference(hasher, candidate->node), first))
            return false;
        found_by_all |= always_searched(hasher->scan, node, edge, candidate->place);
    }
    return found_by_all && !hasher->scan->includes_next;
}

static bool repeats_earlier(struct hasher *hasher, const struct scan_edge *edge,
                            const struct candidate *candidate)
{
    for (const struct candidate *earlier = edge->candidates.at; earlier < candidate; earlier++)
        if (earlier->place == candidate->place &&
            digest_equal(reference(hasher, earlier->node), reference(hasher, candidate->node)))
            return true;
    return false;
}

static void add_edge(struct hasher *hasher, const struct scan_node *node,
                     const struct scan_edge *edge)
{
    const bool positions = hasher->scan->includes_next;
    const bool unanimous = is_unanimous(hasher, node, edge);
    struct buf *bytes = &hasher->bytes;
    buf_add_number(bytes, (uint64_t)(edge->directive - node->header->lexed.directives.at), 4);
    buf_add_char(bytes, edge->form == FORM_QUOTED ? '"' : '<');
    buf_add_number(bytes, edge->name.size, 4);
    buf_add(bytes, edge->name);
    VEC_EACH(candidate, &edge->candidates) {
        if (!positions && repeats_earlier(hasher, edge, candidate))
            continue;
        const struct digest digest = reference(hasher, candidate->node);
        buf_printf(bytes, "+%s %zu ", unanimous ? "any" : place_name(candidate->place),
                   positions ? candidate->folder : 0);
        buf_add(bytes, digest_span(&digest));
        if (unanimous)
            break;
    }
    buf_add_char(bytes, ';');
}

static bool hash_node(struct hasher *hasher, const struct scan_node *node, size_t depth)
{
    struct node_state *state = &hasher->states[node->index];
    if (state->visit != VISIT_NONE)
        return true;
    if (depth > MAX_INCLUDE_DEPTH)
        return false;
    state->visit = VISIT_OPEN;
    VEC_EACH(edge, &node->edges)
        VEC_EACH(candidate, &edge->candidates)
            if (!hash_node(hasher, candidate->node, depth + 1))
                return false;

    struct buf *bytes = &hasher->bytes;
    buf_set(bytes, digest_span(&node->header->digest));
    VEC_EACH(edge, &node->edges)
        add_edge(hasher, node, edge);
    buf_add_number(bytes, file_label(hasher, node), 8);
    buf_add_number(bytes, state->cycle_label, 8);
    state->digest = digest_of(buf_span(bytes));
    state->visit = VISIT_DONE;
    return true;
}

bool scan_digest(struct scan *scan, struct cause *cause)
{
    struct hasher hasher = {.scan = scan};
    hasher.states = arena_alloc(&scan->arena, scan->nodes.count * sizeof *hasher.states);
    if (!hasher.states)
        return because_memory(cause);
    const bool done = hash_node(&hasher, scan->nodes.at[0], 0);
    scan->digest = hasher.states[0].digest;
    scan->arena.failed |= hasher.bytes.failed;
    buf_free(&hasher.bytes);
    return done ||
           because(cause, REASON_LIMIT, "includes nest more than %d deep", MAX_INCLUDE_DEPTH);
}
