#include "pack/programs.h"

#include <stdlib.h>

#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "key/key.h"
#include "os/folder.h"
#include "pack/program_index.h"

#define STRIPPED "it was stripped"

static struct form *form_of(const struct program *program, const char *options)
{
    VEC_EACH(form, &program->forms)
        if (strcmp(form->options, options) == 0)
            return form;
    return NULL;
}

const struct form *programs_find_form(const struct program_table *table, const char *name,
                                      const char *options)
{
    const struct program *program = map_get(&table->by_name, span_of(name));
    return program ? form_of(program, options) : NULL;
}

static int by_target(const void *a, const void *b)
{
    const struct built *first = a;
    const struct built *second = b;
    int order = strcmp(first->target, second->target);
    order = order ? order : strcmp(first->variable_size, second->variable_size);
    return order ? order : strcmp(first->driver_options, second->driver_options);
}

static int by_options(const void *a, const void *b)
{
    return strcmp(((const struct form *)a)->options, ((const struct form *)b)->options);
}

/* Of two that are as good, the lesser, so that the order of merging makes no difference. */
static const char *either(const char *a, const char *b)
{
    return !*a || (*b && strcmp(b, a) < 0) ? b : a;
}

void form_add_offers(struct form *form, const char *ids)
{
    struct buf all = {0};
    buf_add_text(&all, form->offers);
    words_add(&all, span_of(ids));
    form->offers = tool_keep(&all).data;
}

static void merge(struct form *form, const struct form *other)
{
    form_add_offers(form, other->offers);
    form->layout = either(form->layout, other->layout);
    form->bundle = either(form->bundle, other->bundle);
    form->no_source = either(form->no_source, other->no_source);
    VEC_EACH(built, &other->builds) {
        struct built *known = NULL;
        VEC_EACH(each, &form->builds)
            known = by_target(each, built) == 0 ? each : known;
        if (!known)
            TOOL_PUSH(&form->builds, *built);
        else if (memcmp(built->key.bytes, known->key.bytes, DIGEST_SIZE) < 0)
            *known = *built;
    }
}

bool programs_add(struct program_table *table, const struct program_name *id,
                  const struct form *form, struct error *error)
{
    struct program *program = map_get(&table->by_name, span_of(id->name));
    if (!program) {
        program = tool_alloc(sizeof *program);
        program->id =
            (struct program_name){tool_printf("%s", id->name), tool_printf("%s", id->source),
                                  tool_printf("%s", id->origin)};
        need_memory(map_put(&table->by_name, &tool.arena, span_of(id->name), program));
        TOOL_PUSH(&table->all, program);
    }
    struct form *known = form_of(program, form->options);
    const bool same_source = strcmp(program->id.source, id->source) == 0;
    if (!same_source || (known && (strcmp(known->content, form->content) != 0 ||
                                   !layouts_agree(known->layout, form->layout))))
        return fail(error, FAULT_INVALID,
                    "two programs are called %s: those of %s and %s have different %s", id->name,
                    program->id.origin, id->origin,
                    same_source ? "headers, constants or link options" : "sources");
    if (!known) {
        TOOL_PUSH(
            &program->forms,
            (struct form){form->options, form->content, "", "", {0}, form->link_options, "", ""});
        known = &program->forms.at[program->forms.count - 1];
    }
    merge(known, form);
    return true;
}

struct program program_read(struct span record, const char *origin)
{
    struct program program = {
        .id = {record_text(record, "name"), record_text(record, "source"), origin}};
    struct cursor forms = {.rest = record};
    for (struct span text; record_next_named(&forms, "form", &text);) {
        const char *why = record_text(text, "no-source");
        struct form form = {record_text(text, "options"),
                            record_text(text, "content"),
                            record_text(text, "bundle"),
                            strcmp(why, STRIPPED) == 0 ? "" : why,
                            {0},
                            NULL,
                            record_text(text, "offers"),
                            record_text(text, "layout")};
        struct span link_options;
        if (record_next_named(&(struct cursor){.rest = text}, "link-options", &link_options))
            form.link_options = link_options.data;
        struct cursor builds = {.rest = text};
        for (struct span item; record_next_named(&builds, "build", &item);) {
            struct built built = {record_text(item, "target"), record_text(item, "driver-options"),
                                  .device = record_text(item, "device"),
                                  .driver = record_text(item, "driver"),
                                  .variable_size = record_text(item, KEY_VARIABLE_SIZE)};
            if (digest_parse(record_get(item, "key"), &built.key))
                TOOL_PUSH(&form.builds, built);
        }
        TOOL_PUSH(&program.forms, form);
    }
    return program;
}

static bool write_offers(const struct form *form, bool (*has)(const void *data, struct digest id),
                         const void *data, struct buf *record)
{
    name_list ids = {0};
    struct buf sorted = {0};
    struct digest id;
    struct span rest = span_of(form->offers);
    for (struct span word; span_split(&rest, ' ', &word);)
        if (digest_parse(word, &id) && has(data, id))
            TOOL_PUSH(&ids, arena_copy(&tool.arena, word));
    name_list_sort(&ids);
    VEC_EACH(word, &ids)
        words_add(&sorted, span_of(*word));
    if (ids.count)
        record_add(record, "offers", tool_keep(&sorted));
    return ids.count > 0;
}

static bool write_form(struct form *form, bool (*has)(const void *data, struct digest id),
                       const void *data, struct buf *record)
{
    struct digest bundle;
    struct buf item = {0};
    bool useful = digest_parse(span_of(form->bundle), &bundle) && has(data, bundle);
    record_add_text(record, "options", form->options);
    record_add_text(record, "content", form->content);
    if (*form->layout)
        record_add_text(record, "layout", form->layout);
    if (form->link_options)
        record_add_text(record, "link-options", form->link_options);
    if (useful)
        record_add_text(record, "bundle", form->bundle);
    else
        record_add_text(record, "no-source", *form->no_source ? form->no_source : STRIPPED);
    useful |= write_offers(form, has, data, record);
    if (form->builds.count)
        qsort(form->builds.at, form->builds.count, sizeof *form->builds.at, by_target);
    VEC_EACH(built, &form->builds) {
        if (!has(data, built->key))
            continue;
        record_add_text(&item, "target", built->target);
        record_add_text(&item, "driver-options", built->driver_options);
        record_add_text(&item, "key", digest_hex(built->key).text);
        record_add_text(&item, "device", built->device);
        record_add_text(&item, "driver", built->driver);
        if (*built->variable_size)
            record_add_text(&item, KEY_VARIABLE_SIZE, built->variable_size);
        record_add_buf(record, "build", &item);
        useful = true;
    }
    buf_free(&item);
    return useful;
}

bool program_write(struct program *program, bool (*has)(const void *data, struct digest id),
                   const void *data, struct buf *record)
{
    struct buf text = {0};
    bool useful = false;
    record_add_text(record, "name", program->id.name);
    record_add_text(record, "source", program->id.source);
    if (program->forms.count)
        qsort(program->forms.at, program->forms.count, sizeof *program->forms.at, by_options);
    VEC_EACH(form, &program->forms) {
        buf_resize(&text, 0);
        if (write_form(form, has, data, &text)) {
            record_add_buf(record, "form", &text);
            useful = true;
        }
    }
    need_memory(!text.failed && !record->failed);
    buf_free(&text);
    return useful;
}
