#include "explain/compare.h"

#include "base/map.h"
#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/describe.h"
#include "key/key.h"
#include "key/spirv.h"

struct inputs inputs_of_stored(const struct stored *stored)
{
    struct recipe recipe;
    recipe_read_extras(stored_section(stored, SECTION_RECIPE), &recipe);
    return (struct inputs){
        .key = stored->key,
        .meta = stored->meta,
        .source = stored_section(stored, SECTION_SOURCE),
        .key_fields = stored_section(stored, SECTION_KEY),
        .target = stored_section(stored, SECTION_TARGET),
        .includes = stored_section(stored, SECTION_INCLUDES),
        .kernel_names = stored->kernel_names,
        .headers = stored_section(stored, SECTION_HEADERS),
        .embedded = recipe.embedded,
    };
}

struct inputs inputs_of_build(const struct build *build, const struct result *result)
{
    struct buf includes = {0};
    struct buf headers = {0};
    describe_includes(&includes, &build->plan->scan);
    describe_headers(&headers, &build->plan->scan);
    return (struct inputs){
        .key = result->key,
        .meta = describe_meta(build, result, &tool.arena),
        .source = build->plan->recipe.source,
        .key_fields = result->key_fields,
        .target = buf_span(&result->target->fields),
        .includes = tool_keep(&includes),
        .headers = tool_keep(&headers),
        .embedded = build->plan->recipe.embedded,
    };
}

static void say_changed(difference_list *differences, struct difference difference)
{
    VEC_EACH(earlier, differences)
        if (strcmp(earlier->sentence, difference.sentence) == 0)
            return;
    if (!difference.before.data || !difference.after.data)
        difference.file = NULL;
    TOOL_PUSH(differences, difference);
}

void say(difference_list *differences, const char *sentence)
{
    say_changed(differences, (struct difference){.sentence = sentence});
}

/* ---- Comparing the includes ---- */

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

/* Says how the headers differ, for keys that differ in them. */
static void compare_includes(const struct inputs *now, const struct inputs *then,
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

/* ---- Comparing all inputs ---- */

/* The values of all fields of that name. */
static text_list values_of(struct span record, const char *name)
{
    text_list values = {0};
    struct cursor cursor = {.rest = record};
    for (struct span value; record_next_named(&cursor, name, &value);)
        TOOL_PUSH(&values, value.data);
    return values;
}

static bool same_values(struct span now, struct span then, const char *name)
{
    const text_list a = values_of(now, name);
    const text_list b = values_of(then, name);
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = strcmp(a.at[i], b.at[i]) == 0;
    return same;
}

/* Takes out of the list, and returns, the first value that equals `value` up to any of `stops`. */
static const char *take_match(text_list *list, const char *value, const char *stops)
{
    const size_t size = strcspn(value, stops);
    VEC_EACH(other, list) {
        const char *match = *other;
        if (match && strcspn(match, stops) == size && strncmp(match, value, size) == 0) {
            *other = NULL;
            return match;
        }
    }
    return NULL;
}

/* Options and variables, which pair up by what stands before their '='. */
static void compare_settings(struct span now, struct span then, const char *name,
                             const char *origin, difference_list *differences)
{
    text_list fresh = values_of(now, name);
    text_list old = values_of(then, name);
    const size_t before = differences->count;
    VEC_EACH(value, &fresh)
        if (take_match(&old, *value, ""))
            *value = NULL;
    VEC_EACH(value, &fresh) {
        const char *earlier = *value ? take_match(&old, *value, "=") : NULL;
        if (earlier)
            say(differences, tool_printf("%s, was %s%s", *value, earlier, origin));
        else if (*value)
            say(differences, tool_printf("%s is new%s", *value, origin));
    }
    VEC_EACH(value, &old)
        if (*value)
            say(differences, tool_printf("%s is gone%s", *value, origin));
    if (differences->count == before && !same_values(now, then, name))
        say(differences, tool_printf("the options are in another order%s", origin));
}

static void compare_source(const struct inputs *now, const struct inputs *then,
                           difference_list *differences)
{
    const char *name =
        *now->meta.name ? path_from_here(now->meta.directory, now->meta.name) : "the source";
    size_t line = 1;
    for (size_t i = 0; i < now->source.size && i < then->source.size &&
                       now->source.data[i] == then->source.data[i];
         i++)
        line += now->source.data[i] == '\n';
    if (now->source.size && then->source.size && !spirv_is_module(now->source) &&
        !spirv_is_module(then->source))
        say_changed(differences,
                    (struct difference){tool_printf("%s changed, first in line %zu", name, line),
                                        *now->meta.name ? name : meta_label(&now->meta),
                                        then->source, now->source});
    else
        say(differences, tool_printf("%s changed", name));
}

static void compare_link_inputs(struct span now, struct span then, difference_list *differences)
{
    const text_list fresh = values_of(now, "input");
    const text_list old = values_of(then, "input");
    if (fresh.count != old.count)
        say(differences, tool_printf("it has %zu inputs, and had %zu", fresh.count, old.count));
    /* On another target every input has another key. */
    for (size_t i = 0;
         fresh.count == old.count && same_values(now, then, "target") && i < fresh.count; i++) {
        struct digest key;
        struct stored input;
        if (strcmp(fresh.at[i], old.at[i]) == 0)
            continue;
        if (digest_parse(span_of(fresh.at[i]), &key) && catalog_get(key, ITEM_ENTRY, &input))
            say(differences, tool_printf("input %zu, %s, changed (see 'clcc why %.12s')", i + 1,
                                         stored_name(&input), fresh.at[i]));
        else
            say(differences, tool_printf("input %zu changed", i + 1));
    }
}

static struct span embedded_text(const struct inputs *inputs, const char *name)
{
    struct cursor cursor = {.rest = inputs->embedded};
    for (struct span header; record_next_named(&cursor, "header", &header);)
        if (span_is(record_get(header, "name"), name))
            return record_get(header, "text");
    return (struct span){NULL, 0};
}

/* Each value is a digest, a space and a name. */
static void compare_headers(const struct inputs *now, const struct inputs *then,
                            difference_list *differences)
{
    const text_list fresh = values_of(now->key_fields, "header");
    text_list old = values_of(then->key_fields, "header");
    const size_t before = differences->count;
    VEC_EACH(header, &fresh) {
        const char *space = strchr(*header, ' ');
        const char *name = space ? space + 1 : "";
        if (!take_match(&old, *header, ""))
            say_changed(
                differences,
                (struct difference){tool_printf("the embedded header %s is new or changed", name),
                                    name, embedded_text(then, name), embedded_text(now, name)});
    }
    if (differences->count == before && !same_values(now->key_fields, then->key_fields, "header"))
        say(differences, "the embedded headers are fewer, or in another order");
}

static void compare_libraries(struct span now, struct span then, difference_list *differences)
{
    const text_list fresh = values_of(now, "library");
    text_list old = values_of(then, "library");
    VEC_EACH(library, &fresh) {
        if (take_match(&old, *library, ""))
            continue;
        const char *how = take_match(&old, *library, " ") ? "another build" : "new";
        say(differences,
            tool_printf("the driver's %.*s is %s", (int)strcspn(*library, " "), *library, how));
    }
    VEC_EACH(library, &old)
        if (*library)
            say(differences,
                tool_printf("the driver's %.*s is gone", (int)strcspn(*library, " "), *library));
}

static void compare_field(struct span now, struct span then, const char *name,
                          difference_list *differences)
{
    if (same_values(now, then, name))
        return;
    if (strcmp(name, "extensions") == 0 || strcmp(name, "cpu") == 0)
        say(differences, name[0] == 'c' ? "the processor has other features"
                                        : "the device has other extensions");
    else
        say(differences,
            tool_printf("%s %s is now %s", name, record_text(then, name), record_text(now, name)));
}

static void compare_targets(struct span now, struct span then, difference_list *differences)
{
    compare_settings(now, then, "variable", "", differences);
    const size_t before = differences->count;
    compare_field(now, then, "platform", differences);
    compare_field(now, then, "device", differences);
    compare_field(now, then, "driver", differences);
    if (differences->count > before)
        return; /* all else follows from that */

    compare_libraries(now, then, differences);
    struct cursor cursor = {.rest = now};
    for (struct field field; record_next(&cursor, &field);)
        if (!span_matches(field.name, NAME_LIST("library", "variable", "digest")))
            compare_field(now, then, arena_copy(&tool.arena, field.name), differences);
}

bool might_serve(const struct meta *entry, const struct meta *build)
{
    return *entry->portable && !*build->architecture && strcmp(entry->vendor, build->vendor) == 0;
}

void compare_inputs(const struct inputs *now, const struct inputs *then,
                    difference_list *differences)
{
    const struct span a = now->key_fields;
    const struct span b = then->key_fields;
    if (!same_values(a, b, "key-version"))
        say(differences, "this version of clcc makes keys in another way");
    if (!same_values(a, b, "source"))
        compare_source(now, then, differences);
    compare_link_inputs(a, b, differences);
    compare_headers(now, then, differences);
    compare_settings(a, b, "constant", " (a specialization constant)", differences);
    compare_settings(a, b, "option", "", differences);
    compare_settings(a, b, "driver-option", " (in the driver's environment)", differences);
    if (!same_values(a, b, "includes"))
        compare_includes(now, then, differences);
    if (differences->count == 0 && (!same_values(a, b, "path") || !same_values(a, b, "directory")))
        say(differences,
            "the files are at other paths, which reach the binary through __FILE__ or -g");
    if (differences->count == 0 && same_values(a, b, "target"))
        compare_field(a, b, KEY_VARIABLE_SIZE, differences);
    if (!same_values(a, b, "target") && !might_serve(&then->meta, &now->meta))
        compare_targets(now->target, then->target, differences);
}
