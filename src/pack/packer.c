#include "pack/packer.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "backend/registry.h"
#include "base/path.h"
#include "base/record.h"
#include "base/words.h"
#include "catalog/catalog.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "key/key.h"
#include "key/recipe.h"
#include "key/spirv.h"
#include "share/share.h"
#include "store/entry.h"
#include "target/device_macros.h"
#include "vendor/registry.h"

/* ---- Offers ---- */

/* Adds the offer of a portable entry, unless the table has it. */
static void offer_table_add(struct offer_table *table, const struct entry_content *entry)
{
    const struct span meta = entry->section[SECTION_META];
    struct digest recipe;
    if (!digest_parse(record_get(meta, "portable"), &recipe))
        return;
    struct offer_list *list = map_get(&table->by_recipe, digest_span(&recipe));
    if (!list) {
        list = tool_alloc(sizeof *list);
        list->recipe = recipe;
        need_memory(map_put(&table->by_recipe, &tool.arena, digest_span(&list->recipe), list));
        TOOL_PUSH(&table->lists, list);
    }
    VEC_EACH(known, &list->offers)
        if (digest_equal(known->key, entry->key))
            return;
    const struct digest build = target_driver_build(entry->section[SECTION_TARGET]);
    const bool needs_same_build =
        vendor_named(record_text(meta, "vendor"))->binary.needs_same_build;
    TOOL_PUSH(&list->offers,
              (struct offer){tool_printf("%s", record_text(meta, "architecture")),
                             tool_printf("%s", record_text(meta, "driver")),
                             tool_printf("%s", needs_same_build ? digest_hex(build).text : ""),
                             tool_printf("%s", record_text(meta, "assumes")), entry->key,
                             record_number(meta, "checked") != 0});
}

/* A device that takes several architectures is best served by the latest, whose number is highest.
 */
static int latest_first(const void *a, const void *b)
{
    const struct offer *first = a;
    const struct offer *second = b;
    const size_t first_size = strlen(first->architecture);
    const size_t second_size = strlen(second->architecture);
    const int order = first_size != second_size
                          ? (first_size < second_size) - (first_size > second_size)
                          : strcmp(second->architecture, first->architecture);
    return order ? order : memcmp(first->key.bytes, second->key.bytes, DIGEST_SIZE);
}

/* Writes the list's record, in a fixed order. */
static void offer_list_write(struct offer_list *list, struct buf *record)
{
    qsort(list->offers.at, list->offers.count, sizeof *list->offers.at, latest_first);
    VEC_EACH(offer, &list->offers)
        offer_write(record, offer);
}

/* ---- Portable entries ----
 *
 * Making a portable entry, for a pack, from an entry of the cache. */

struct maker {
    const struct device *device; /* NULL for an entry of `--target` */
    enum compilers compilers;
    bool lacks_source;
    struct buf assumes;
    struct error *why;
};

static const char *device_answer(const void *data, struct span name)
{
    const struct device *device = data;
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

/* An entry of `--target` knows its architecture. For any other, the device that it was built for
 * must be present. The entry gets a new key and a new META, which is in the tool's arena. On
 * failure it is left as it was, and `why` continues "it cannot be made portable, since". */
static bool portable_entry_make(struct entry_content *entry, struct error *why)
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
    /* The binary of a portable object is never read: see flow/link.h. */
    if (stage_named(record_text(meta, "step")) == STAGE_COMPILE)
        entry->section[SECTION_BINARY] = span_of(NO_CODE);
    entry->key = digest_of(span_of(tool_printf("portable %s", digest_hex(entry->key).text)));
    return true;
}

/* ---- The packer ---- */

struct packed_item {
    struct digest id;
    enum pack_kind kind;
    struct span bytes;
    uint64_t worth;
};

static int compare_spans(struct span a, struct span b)
{
    return a.size != b.size ? (a.size > b.size) - (a.size < b.size)
                            : memcmp(a.data, b.data, a.size);
}

static void add_item(struct packer *packer, enum pack_kind kind,
                     const struct entry_content *content)
{
    struct buf bytes = {0};
    struct error error;
    struct entry earlier = {0};
    const bool has_earlier =
        packer->replaced.path && pack_find(&packer->replaced, content->key, kind, &earlier, &error);
    if (!entry_encode_again(content, COMPRESS_TIGHTLY, has_earlier ? &earlier : NULL, &bytes,
                            &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    entry_close(&earlier);
    const uint64_t worth = entry_worth(content);
    struct packed_item *item = map_get(&packer->by_id, digest_span(&content->key));
    if (!item) {
        item = tool_alloc(sizeof *item);
        need_memory(map_put(&packer->by_id, &tool.arena, digest_span(&content->key), item));
        TOOL_PUSH(&packer->items, item);
    }
    if (!item->bytes.data || worth > item->worth ||
        (worth == item->worth && compare_spans(buf_span(&bytes), item->bytes) < 0))
        *item = (struct packed_item){content->key, kind, tool_keep(&bytes), worth};
    buf_free(&bytes);
}

static void make_portable(struct packer *packer, struct entry_content *entry)
{
    const struct digest key = entry->key;
    const struct span meta = entry->section[SECTION_META];
    struct error why;
    if (portable_entry_make(entry, &why)) {
        need_memory(map_put(&packer->recipe_of, &tool.arena, digest_span(&key),
                            (void *)record_text(entry->section[SECTION_META], "portable")));
        return;
    }
    const char *text =
        tool_printf("%s on %s cannot be made portable, since %s",
                    *record_text(meta, "name") ? record_text(meta, "name") : format_key(key),
                    record_text(meta, "device"), why.text);
    if (record_get(meta, "architecture").size)
        die(EXIT_FAILED, "%s", text);
    complain("warning: %s", text);
}

static const struct vendor *vendor_of(const struct entry_content *entry)
{
    return vendor_named(record_text(entry->section[SECTION_META], "vendor"));
}

void packer_add_entry(struct packer *packer, const struct entry_content *entry)
{
    struct entry_content content = *entry;
    const struct span meta = entry->section[SECTION_META];
    const bool is_aimed = record_get(meta, "architecture").size > 0;
    const bool is_library = span_find(entry->section[SECTION_KEY], "-create-library");
    struct error error;
    if ((is_aimed && is_library) || is_profile(record_text(meta, "architecture")))
        return;
    if (span_is(record_get(meta, "architecture"), ARCHITECTURE_SPIRV) &&
        !record_get(meta, "portable").size &&
        !record_number(entry->section[SECTION_TARGET], TARGET_VALIDATES))
        die(EXIT_FAILED,
            "the module of %s has not been validated: build it again, and pack the new entry by "
            "its name",
            record_text(meta, "name"));
    if ((is_aimed || packer->all_portable) && !is_library && record_get(meta, "portable").size == 0)
        make_portable(packer, &content);
    if (packer->strip_source && !entry_strip(&content, &error))
        die(EXIT_FAILED, "%s", error.text);
    entry_take_out_private(&content);
    offer_table_add(&packer->offers, &content);
    add_item(packer,
             record_get(content.section[SECTION_META], "portable").size ? PACK_PORTABLE
                                                                        : PACK_ENTRY,
             &content);
}

void packer_add_bundle(struct packer *packer, const struct entry_content *bundle)
{
    if (!packer->strip_source)
        add_item(packer, PACK_BUNDLE, bundle);
}

static bool bundle_text(const struct program_text *text, struct recipe *recipe, struct error *why)
{
    struct buf source = {0};
    struct buf embedded = {0};
    const bool done = (text->source.size || fail(why, FAULT_ABSENT, "it was not kept")) &&
                      bundle_make(text, &source, &embedded, why);
    *recipe =
        (struct recipe){tool_keep(&source), .door = DOOR_LIBRARY, .embedded = tool_keep(&embedded),
                        .stage = STAGE_COMPILE, .constants = text->constants};
    return done;
}

/* Sets the form's bundle, or why it has none. */
static void add_source(struct packer *packer, const struct named_program *program,
                       const struct program_text *texts, struct form *form)
{
    struct recipe *units = tool_alloc(program->count * sizeof *units);
    struct error why;
    for (size_t i = 0; i < program->count; i++) {
        if (!bundle_text(&texts[i], &units[i], &why)) {
            form->no_source = tool_printf("%s", why.text);
            return;
        }
    }

    struct buf record = {0};
    struct entry_content bundle = {0};
    if (program->link_options) {
        recipe_write(&record,
                     &(struct recipe){span_of(""), NULL,
                                      *program->link_options ? program->link_options : NULL,
                                      DOOR_LIBRARY, .stage = STAGE_LINK, .units = units,
                                      .unit_count = program->count});
    } else {
        recipe_write_extras(&record, &(struct recipe){.constants = units->constants});
        bundle.section[SECTION_SOURCE] = units->source;
        bundle.section[SECTION_HEADERS] = units->embedded;
    }
    bundle.section[SECTION_RECIPE] = tool_keep(&record);
    record_add(&record, "source", bundle.section[SECTION_SOURCE]);
    buf_add(&record, bundle.section[SECTION_HEADERS]);
    buf_add(&record, bundle.section[SECTION_RECIPE]);
    bundle.key = digest_of(tool_keep(&record));
    packer_add_bundle(packer, &bundle);
    form->bundle = tool_printf("%s", digest_hex(bundle.key).text);
}

/* What, beside source and options, makes it the program that it is. */
static const char *content_of(const struct named_program *program)
{
    struct buf all = {0};
    for (size_t i = 0; i < program->count; i++) {
        const struct digest headers = headers_digest(program->texts[i].includes);
        buf_add(&all, digest_span(&headers));
    }
    struct cursor cursor = {.rest = program->key_fields};
    for (struct span constant; record_next_named(&cursor, "constant", &constant);)
        buf_add(&all, constant);
    if (program->link_options)
        buf_printf(&all, "link %s", program->link_options);
    const struct span bytes = tool_keep(&all);
    struct digest digest = digest_of(bytes);
    if (bytes.size == DIGEST_SIZE)
        memcpy(digest.bytes, bytes.data, DIGEST_SIZE);
    return tool_printf("%s", digest_hex(digest).text);
}

bool packer_add_name(struct packer *packer, const struct named_program *program,
                     const struct entry_content *entry, struct error *error)
{
    struct program_text *texts = tool_alloc(program->count * sizeof *texts);
    struct buf layouts = {0};
    for (size_t i = 0; i < program->count; i++) {
        texts[i] = readable_text(&program->texts[i], entry ? vendor_of(entry) : NULL);
        const struct digest layout = layout_digest(texts[i].includes);
        buf_add(&layouts, digest_span(&layout));
    }
    struct form form = {key_options_text(&tool.arena, program->key_fields, "option"),
                        content_of(program),
                        "",
                        "",
                        {0},
                        program->link_options,
                        "",
                        tool_printf("%s", digest_hex(digest_of(tool_keep(&layouts))).text)};
    const struct form *known = programs_find_form(&packer->programs, program->name, form.options);
    if (!packer->strip_source && !(known && *known->bundle))
        add_source(packer, program, texts, &form);
    if (*form.no_source)
        complain("warning: %s will load only where the pack has a binary: its source cannot be "
                 "packed, since %s",
                 program->origin, form.no_source);
    if (entry) {
        const struct span meta = entry->section[SECTION_META];
        TOOL_PUSH(
            &form.builds,
            (struct built){
                tool_printf("%s", record_text(meta, "target")),
                key_options_text(&tool.arena, entry->section[SECTION_KEY], "driver-option"),
                entry->key, tool_printf("%s", record_text(meta, "device")),
                tool_printf("%s", record_text(meta, "driver")),
                tool_printf("%s", record_text(entry->section[SECTION_KEY], KEY_VARIABLE_SIZE))});
    }
    return programs_add(
        &packer->programs,
        &(struct program_name){program->name, program->source_digest, program->origin}, &form,
        error);
}

bool packer_add_file(struct packer *packer, const struct entry_content *entry, const char *path,
                     struct error *error)
{
    const struct span *section = entry->section;
    const struct program_text text = program_text_of(entry, path_leaf(path));
    const struct named_program program = {
        text.name, path, record_text(section[SECTION_META], "source"), section[SECTION_KEY], &text,
        1,         NULL};
    const bool has_name = *path && record_get(section[SECTION_META], "step").size == 0;
    const bool done = !has_name || packer_add_name(packer, &program, entry, error);
    packer_add_entry(packer, entry);
    if (is_profile(record_text(entry->section[SECTION_META], "architecture")))
        return true;
    return done;
}

static bool has_item(const void *packer, struct digest id)
{
    return map_get(&((const struct packer *)packer)->by_id, digest_span(&id)) != NULL;
}

static int by_id(const void *a, const void *b)
{
    return memcmp((*(struct packed_item *const *)a)->id.bytes,
                  (*(struct packed_item *const *)b)->id.bytes, DIGEST_SIZE);
}

/* Adds an item for each recipe that has portable entries, and tells the forms of theirs. */
static void close_offers(struct packer *packer)
{
    VEC_EACH(list, &packer->offers.lists) {
        struct buf record = {0};
        offer_list_write(*list, &record);
        add_item(
            packer, PACK_OFFERS,
            &(struct entry_content){(*list)->recipe, {[SECTION_PROGRAM] = tool_keep(&record)}});
    }
    VEC_EACH(program, &packer->programs.all)
        VEC_EACH(form, &(*program)->forms)
            VEC_EACH(built, &form->builds)
                form_add_offers(form, map_get(&packer->recipe_of, digest_span(&built->key)));
}

/* Adds an item for each name, and leaves out the bundles that none refers to. */
static uint64_t close_programs(struct packer *packer)
{
    struct map used = {0};
    uint64_t count = 0;
    VEC_EACH(program, &packer->programs.all) {
        struct buf record = {0};
        if (program_write(*program, has_item, packer, &record)) {
            add_item(packer, PACK_PROGRAM,
                     &(struct entry_content){pack_name_id((*program)->id.name),
                                             {[SECTION_PROGRAM] = buf_span(&record)}});
            count++;
        }
        buf_free(&record);
        VEC_EACH(form, &(*program)->forms)
            need_memory(map_put(&used, &tool.arena, span_of(form->bundle), form));
    }
    size_t kept = 0;
    VEC_EACH(item, &packer->items)
        if ((*item)->kind != PACK_BUNDLE || map_get(&used, span_of(digest_hex((*item)->id).text)))
            packer->items.at[kept++] = *item;
    packer->items.count = kept;
    return count;
}

const char *format_pack_totals(struct pack_totals totals)
{
    const char *entries = plural(totals.entries, "entry", "entries");
    return totals.programs
               ? tool_printf("%s, %s", plural(totals.programs, "program", "programs"), entries)
               : entries;
}

struct pack_totals packer_write(struct packer *packer, struct buf *out)
{
    close_offers(packer);
    struct pack_totals totals = {.programs = close_programs(packer)};
    pack_close(&packer->replaced);
    const uint32_t count = (uint32_t)packer->items.count;
    if (count)
        qsort(packer->items.at, count, sizeof(struct packed_item *), by_id);
    uint64_t offset = PACK_HEADER_SIZE + (uint64_t)count * PACK_ROW_SIZE;
    uint64_t size = offset;
    VEC_EACH(item, &packer->items)
        size += (*item)->bytes.size;

    pack_write_header(out, count, size);
    for (uint32_t i = 0; i < count; i++) {
        const struct packed_item *item = packer->items.at[i];
        pack_write_row(out, i, &(struct pack_row){item->id, item->kind, offset, item->bytes.size});
        offset += item->bytes.size;
        totals.entries += pack_kind_is_entry(item->kind);
    }
    VEC_EACH(item, &packer->items)
        buf_add(out, (*item)->bytes);
    need_memory(!out->failed);
    return totals;
}
