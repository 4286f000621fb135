#include "pack/portable_entry.h"

#include "backend/assumptions.h"
#include "base/record.h"
#include "base/words.h"
#include "catalog/catalog.h"
#include "cli/tool.h"
#include "key/key.h"
#include "key/recipe.h"
#include "key/spirv.h"
#include "pack/offers.h"
#include "target/device_macros.h"
#include "vendor/registry.h"

struct maker {
    const struct device *device; /* NULL for an entry of `--target` */
    enum compilers compilers;
    bool lacks_source;
    struct buf assumes;
    struct error *why;
};

static const char *device_answer(const void *data, struct span name, struct span all_names)
{
    const struct device *device = data;
    (void)all_names;
    return device_macro(&tool.arena, device->id, device_target(device), name);
}

static bool add_assumptions(struct maker *maker, const struct entry_content *entry)
{
    const struct span *section = entry->section;
    const struct span source = section[SECTION_SOURCE];
    words_add(&maker->assumes, record_get(section[SECTION_META], "assumes"));
    if (spirv_is_module(source) ||
        stage_named(record_text(section[SECTION_META], "step")) == STAGE_LINK)
        return true;
    if (!span_is(record_get(section[SECTION_META], "source"), digest_hex(digest_of(source)).text)) {
        maker->lacks_source = true;
        return !maker->device || fail(maker->why, FAULT_ABSENT, "its source was not kept");
    }
    struct mentions mentions = {0};
    mentions_add_text(&mentions, source);
    struct cursor cursor = {.rest = section[SECTION_HEADERS]};
    for (struct field header; record_next(&cursor, &header);)
        mentions_add_text(&mentions, header.value);
    mentions_add_options(&mentions, section[SECTION_KEY]);
    const bool done =
        mentions_are_complete(&mentions, maker->compilers, maker->why) &&
        (!maker->device ||
         assumptions_write(&maker->assumes, &mentions, device_answer, maker->device, maker->why));
    mentions_free(&mentions);
    return done;
}

static bool read_recipe_id(struct maker *maker, const struct entry_content *entry, unsigned depth,
                           struct digest *id);

static bool add_input(struct maker *maker, struct span hex, unsigned depth, struct buf *fields)
{
    struct digest key = {0};
    struct digest id = {0};
    struct sections sections = {0};
    bool done = (depth <= MAX_UNIT_DEPTH && digest_parse(hex, &key) &&
                 catalog_read_entry(key, &sections)) ||
                fail(maker->why, FAULT_ABSENT, "the cache lacks one of the inputs of its link");
    const struct entry_content input = sections_content(&sections, key);
    done = done && read_recipe_id(maker, &input, depth, &id);
    record_add_text(fields, "input", digest_hex(id).text);
    sections_free(&sections);
    return done;
}

/* Works out the id that pack/offers.h describes, and gathers the assumptions on the way. */
static bool read_recipe_id(struct maker *maker, const struct entry_content *entry, unsigned depth,
                           struct digest *id)
{
    struct buf fields = {0};
    struct cursor cursor = {.rest = entry->section[SECTION_KEY]};
    bool done = add_assumptions(maker, entry);
    for (struct field field; done && record_next(&cursor, &field);) {
        if (span_is(field.name, "input"))
            done = add_input(maker, field.value, depth + 1, &fields);
        else if (span_is(field.name, "driver-option"))
            done = fail(maker->why, FAULT_INVALID, "a variable has given it the option %s",
                        field.value.data);
        else if (!key_field_is_of_target(field.name))
            record_add(&fields, arena_copy(&tool.arena, field.name), field.value);
    }
    *id = digest_of(tool_keep(&fields));
    return done;
}

static const struct device *find_device(struct span meta, struct error *why)
{
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            const struct target *target = device_target(device);
            if (!span_is(record_get(meta, "target"), digest_hex(target->digest).text))
                continue;
            if (!*target->architecture)
                fail(why, FAULT_INVALID, "%s has no architecture that clcc knows", device->name);
            else if (target->has_variables ||
                     record_get(buf_span(&target->fields), "settings").size)
                fail(why, FAULT_INVALID, "a setting of the driver has changed its code");
            else
                return device;
            return NULL;
        }
    }
    fail(why, FAULT_ABSENT, "the device and driver that it was built for are not here");
    return NULL;
}

bool portable_entry_make(struct entry_content *entry, struct error *why)
{
    const struct span meta = entry->section[SECTION_META];
    const bool is_aimed = record_get(meta, "architecture").size > 0;
    struct maker maker = {is_aimed ? NULL : find_device(meta, why),
                          offer_compilers(record_text(meta, "architecture"),
                                          vendor_named(record_text(meta, "vendor"))),
                          .why = why};
    struct digest id;
    const bool done = (is_aimed || maker.device) && read_recipe_id(&maker, entry, 0, &id);
    const struct span assumes = tool_keep(&maker.assumes);
    if (!done)
        return false;

    struct buf edited = {0};
    buf_set(&edited, meta);
    if (!is_aimed)
        record_set(&edited, "architecture", span_of(device_target(maker.device)->architecture));
    record_set(&edited, "assumes", assumes);
    record_set(&edited, "checked", span_of(maker.lacks_source ? "0" : "1"));
    record_set(&edited, "portable", span_of(digest_hex(id).text));
    entry->section[SECTION_META] = tool_keep(&edited);
    entry->key = digest_of(span_of(tool_printf("portable %s", digest_hex(entry->key).text)));
    return true;
}
