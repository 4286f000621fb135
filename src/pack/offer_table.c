#include "pack/offer_table.h"

#include <stdlib.h>

#include "base/record.h"
#include "cli/tool.h"
#include "vendor/registry.h"

void offer_table_add(struct offer_table *table, const struct entry_content *entry)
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

void offer_list_write(struct offer_list *list, struct buf *record)
{
    qsort(list->offers.at, list->offers.count, sizeof *list->offers.at, latest_first);
    VEC_EACH(offer, &list->offers)
        offer_write(record, offer);
}
