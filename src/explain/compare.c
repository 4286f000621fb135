#include "base/record.h"
#include "cli/tool.h"
#include "explain/inputs.h"
#include "key/key.h"
#include "key/spirv.h"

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
    if (!same_values(a, b, "target"))
        compare_targets(now->target, then->target, differences);
}
