#include "explain/inputs.h"

#include "base/map.h"
#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"

/* A file that an include could pick. */
struct choice {
    const char *typed; /* its path as the build had it */
    const char *path;  /* from here */
    const char *digest;
    struct span headers;          /* the record that has its text, if that was kept */
    const struct choice *partner; /* the same file on the other side */
};

/* All that one name, asked for in one file, resolves to. */
struct edge {
    const char *name;
    const char *includer_digest;
    VEC(struct choice) choices;
};

struct graph {
    VEC(struct edge *) edges;
    struct map by_name;
    struct map digests; /* of all files, as a set */
};

/* Edges are matched by the includer's file name, so that a moved tree still compares. */
static struct graph read_graph(const struct inputs *inputs)
{
    struct graph graph = {0};
    VEC(struct span) nodes = {0};
    TOOL_PUSH(&nodes, span_of(""));
    need_memory(map_put(&graph.digests, &tool.arena, span_of(inputs->meta.source), &tool));

    struct cursor cursor = {.rest = inputs->includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        const uint64_t includer = record_number(include, "includer");
        if (includer >= nodes.count)
            continue;
        if (record_number(include, "node") == nodes.count)
            TOOL_PUSH(&nodes, include);
        const char *name = tool_printf("%s %s/%s", record_text(include, "form"),
                                       path_leaf(record_text(nodes.at[includer], "path")),
                                       record_text(include, "name"));
        struct edge *edge = map_get(&graph.by_name, span_of(name));
        if (!edge) {
            edge = tool_alloc(sizeof *edge);
            *edge = (struct edge){
                name, includer ? record_text(nodes.at[includer], "digest") : inputs->meta.source,
                .choices = {0}};
            TOOL_PUSH(&graph.edges, edge);
            need_memory(map_put(&graph.by_name, &tool.arena, span_of(name), edge));
        }

        const char *typed = record_text(include, "path");
        const struct choice choice = {typed, path_from_here(inputs->meta.directory, typed),
                                      record_text(include, "digest"), inputs->headers, NULL};
        bool listed = false;
        VEC_EACH(earlier, &edge->choices)
            listed |= strcmp(earlier->path, choice.path) == 0;
        if (!listed)
            TOOL_PUSH(&edge->choices, choice);
        need_memory(map_put(&graph.digests, &tool.arena, span_of(choice.digest), &tool));
    }
    return graph;
}

enum likeness {
    SAME_PATH,
    SAME_TYPED_PATH,
    SAME_CONTENT,
    LIKENESS_COUNT
};

static bool are_alike(const struct choice *a, const struct choice *b, enum likeness likeness)
{
    if (likeness == SAME_PATH)
        return strcmp(a->path, b->path) == 0;
    return likeness == SAME_TYPED_PATH ? strcmp(a->typed, b->typed) == 0
                                       : strcmp(a->digest, b->digest) == 0;
}

static void pair_up(struct edge *now, struct edge *then)
{
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        VEC_EACH(fresh, &now->choices) {
            VEC_EACH(old, &then->choices) {
                if (fresh->partner || old->partner || !are_alike(fresh, old, likeness))
                    continue;
                fresh->partner = old;
                old->partner = fresh;
            }
        }
    }
}

/* The first of its files that the other side has too. */
static const struct choice *first_shared(const struct edge *edge)
{
    VEC_EACH(choice, &edge->choices)
        if (choice->partner)
            return choice;
    return NULL;
}

static struct span text_of(const struct choice *choice)
{
    struct cursor cursor = {.rest = choice->headers};
    struct span text;
    return record_next_named(&cursor, choice->digest, &text) ? text : (struct span){NULL, 0};
}

static struct difference edit(const char *sentence, const struct choice *old,
                              const struct choice *fresh)
{
    return (struct difference){sentence, fresh->path, text_of(old), text_of(fresh)};
}

static void describe_choice(const struct choice *fresh, const struct edge *now,
                            const struct edge *then, difference_list *differences)
{
    const struct choice *kept = first_shared(now);
    const struct choice *old = fresh->partner;
    if (!old && kept)
        say(differences, tool_printf(fresh < kept ? "new %s shadows %s"
                                                  : "new %s could be picked in place of %s",
                                     fresh->path, kept->path));
    else if (!old)
        say_changed(differences, edit(tool_printf("%s is picked in place of %s, and differs",
                                                  fresh->path, then->choices.at[0].path),
                                      then->choices.at, fresh));
    else if (strcmp(old->digest, fresh->digest) != 0)
        say_changed(differences, edit(tool_printf("%s changed", fresh->path), old, fresh));
    else if (fresh == kept && old != first_shared(then))
        say(differences,
            tool_printf("%s now comes before %s", fresh->path, first_shared(then)->partner->path));
}

static void compare_edges(struct edge *now, struct edge *then, difference_list *differences)
{
    pair_up(now, then);
    VEC_EACH(fresh, &now->choices)
        describe_choice(fresh, now, then, differences);
    VEC_EACH(old, &then->choices)
        if (!old->partner && first_shared(now))
            say(differences, tool_printf("%s is no longer found", old->path));
}

void compare_includes(const struct inputs *now, const struct inputs *then,
                      difference_list *differences)
{
    const struct graph fresh = read_graph(now);
    const struct graph old = read_graph(then);
    /* An include that only one side has is news only if its includer is the same on both. */
    VEC_EACH(edge, &fresh.edges) {
        struct edge *earlier = map_get(&old.by_name, span_of((*edge)->name));
        if (earlier)
            compare_edges(*edge, earlier, differences);
        else if (map_get(&old.digests, span_of((*edge)->includer_digest)))
            say(differences,
                tool_printf("%s is found, and was not before", (*edge)->choices.at[0].path));
    }
    VEC_EACH(edge, &old.edges)
        if (!map_get(&fresh.by_name, span_of((*edge)->name)) &&
            map_get(&fresh.digests, span_of((*edge)->includer_digest)))
            say(differences, tool_printf("%s is no longer found", (*edge)->choices.at[0].path));
    if (differences->count == 0)
        say(differences,
            "the same headers are found in other kinds of place, where drivers differ");
}
