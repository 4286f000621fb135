#include "pack/packer.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/record.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "key/key.h"
#include "key/recipe.h"
#include "pack/portable_entry.h"
#include "share/readable.h"
#include "share/share.h"
#include "vendor/registry.h"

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
    if (!entry_encode(content, COMPRESS_TIGHTLY, &bytes, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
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
    /* Only a program that can be run is worth shipping for an architecture. */
    const bool is_part = stage_named(record_text(meta, "step")) == STAGE_COMPILE ||
                         span_find(entry->section[SECTION_KEY], "-create-library");
    struct error error;
    if (is_aimed && is_part)
        return;
    if ((is_aimed || packer->all_portable) && !is_part && record_get(meta, "portable").size == 0)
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

struct pack_totals packer_write(struct packer *packer, struct buf *out)
{
    close_offers(packer);
    struct pack_totals totals = {.programs = close_programs(packer)};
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
