#include "inspect/resources.h"

#include <inttypes.h>
#include <stdlib.h>

#include "backend/registry.h"
#include "base/record.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "inspect/occupancy.h"
#include "store/kernels.h"

static const struct {
    const char *field;
    const char *json;
    const char *title;
} figures[FIGURE_COUNT] = {
    {"registers", "registers", "registers"},
    {"scalar-registers", "scalar_registers", "scalar"},
    {"spills", "spills", "spills"},
    {"local-memory", "local_memory", "local"},
    {"private-memory", "private_memory", "private"},
    {"simd-width", "simd_width", "width"},
    {"work-group-size", "work_group_size", "group"},
    {"code-size", "code_size", "code"},
    {"instructions", "instructions", "instructions"},
    {"occupancy", "occupancy", "occupancy"},
};

const char *figure_name(enum figure figure)
{
    return figures[figure].json;
}

static uint64_t items_in(struct span size)
{
    uint64_t items = size.size > 0;
    uint64_t side = 0;
    for (struct span part; span_split(&size, ',', &part) && parse_number(part, &side);)
        items *= side;
    return items;
}

/* `kernel` has the inspector's fields, and then the entry's. */
static void fill_row(struct resource_row *row, const struct inspector *inspector,
                     const struct entry_content *entry, struct span kernel)
{
    struct core_room room;
    const uint64_t width = record_number(kernel, "simd-width");
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        if (!parse_number(record_get(kernel, figures[i].field), &row->figures[i]))
            row->figures[i] = FIGURE_UNKNOWN;
    if (!inspector->find_room || !width || row->figures[FIGURE_REGISTERS] == FIGURE_UNKNOWN ||
        !inspector->find_room(entry, kernel, &room))
        return;
    const struct occupancy occupancy =
        occupancy_of(&room, items_in(record_get(kernel, "required-size")), width);
    row->figures[FIGURE_OCCUPANCY] = occupancy.percent;
    row->limit = occupancy.limit;
}

void resources_add(resource_table *table, const struct entry_content *entry,
                   struct program_label program)
{
    const struct span meta = entry->section[SECTION_META];
    const struct inspector *inspector = inspector_for(record_text(meta, "vendor"));
    struct cursor cursor = {.rest = entry->section[SECTION_KERNELS]};
    struct buf measured = {0};
    if (cursor.rest.size == 0)
        complain("warning: %s on %s lists no kernels, so it cannot tell their resources",
                 program.file, record_text(meta, "device"));
    if (inspector->measure)
        inspector->measure(entry, &measured);
    program = (struct program_label){tool_printf("%s", program.file),
                                     tool_printf("%s", program.variant ? program.variant : ""),
                                     program.order};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        struct resource_row row = {program, tool_printf("%s", record_text(kernel, "name")),
                                   .device = tool_printf("%s", record_text(meta, "device"))};
        struct buf both = {0};
        buf_add(&both, kernels_find(buf_span(&measured), row.kernel));
        buf_add(&both, kernel);
        fill_row(&row, inspector, entry, tool_keep(&both));
        TOOL_PUSH(table, row);
    }
    buf_free(&measured);
}

bool resources_choose(resource_table *table, const text_list *kernels)
{
    resource_table kept = {0};
    bool are_found = true;
    VEC_EACH(pattern, kernels) {
        bool is_found = false;
        VEC_EACH(row, table)
            is_found |= span_matches(span_of(row->kernel), NAME_LIST(*pattern));
        if (!is_found)
            complain("no kernel is named '%s'", *pattern);
        are_found &= is_found;
    }
    VEC_EACH(row, table) {
        bool is_wanted = kernels->count == 0;
        VEC_EACH(pattern, kernels)
            is_wanted |= span_matches(span_of(row->kernel), NAME_LIST(*pattern));
        if (is_wanted)
            TOOL_PUSH(&kept, *row);
    }
    *table = kept;
    return are_found;
}

static int by_kernel(const void *a, const void *b)
{
    const struct resource_row *first = a;
    const struct resource_row *second = b;
    const int orders[] = {strcmp(first->program.file, second->program.file),
                          strcmp(first->kernel, second->kernel),
                          strcmp(first->device, second->device),
                          (first->program.order > second->program.order) -
                              (first->program.order < second->program.order),
                          strcmp(first->program.variant, second->program.variant)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static void sort(resource_table *table)
{
    if (table->count)
        qsort(table->at, table->count, sizeof *table->at, by_kernel);
}

enum {
    NAME_COLUMNS = 4,
    LIMIT_COLUMN = NAME_COLUMNS + FIGURE_COUNT,
    COLUMN_COUNT
};

/* The titles stand for a row that is NULL. */
static const char *cell(const struct resource_row *row, size_t column)
{
    static const char *const titles[NAME_COLUMNS] = {"file", "kernel", "target", "variant"};
    if (column == LIMIT_COLUMN)
        return !row ? "limit" : row->limit ? row->limit : "-";
    if (!row)
        return column < NAME_COLUMNS ? titles[column] : figures[column - NAME_COLUMNS].title;
    const char *const names[NAME_COLUMNS] = {row->program.file, row->kernel, row->device,
                                             row->program.variant};
    if (column < NAME_COLUMNS)
        return escaped(names[column]);
    const uint64_t figure = row->figures[column - NAME_COLUMNS];
    return figure == FIGURE_UNKNOWN
               ? "-"
               : tool_printf("%" PRIu64 "%s", figure,
                             column == NAME_COLUMNS + FIGURE_OCCUPANCY ? "%" : "");
}

static void print_row(const struct resource_row *row, const int *widths)
{
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        if (widths[column])
            printf("%s%*s", column ? "  " : "",
                   column < NAME_COLUMNS ? -widths[column] : widths[column], cell(row, column));
    putchar('\n');
}

void resources_print(resource_table *table)
{
    int widths[COLUMN_COUNT] = {0};
    sort(table);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        /* Few tables have variants or scalar registers. */
        bool is_wanted =
            column != NAME_COLUMNS - 1 && column != NAME_COLUMNS + FIGURE_SCALAR_REGISTERS;
        size_t width = strlen(cell(NULL, column));
        VEC_EACH(row, table) {
            const char *text = cell(row, column);
            is_wanted |= *text && strcmp(text, "-") != 0;
            width = strlen(text) > width ? strlen(text) : width;
        }
        widths[column] = is_wanted ? (int)width : 0;
    }
    print_row(NULL, widths);
    VEC_EACH(row, table)
        print_row(row, widths);
}

json_t *resources_json(resource_table *table)
{
    json_t *array = json_array();
    sort(table);
    VEC_EACH(row, table) {
        json_t *object = append_object(array);
        put_text(object, "file", row->program.file);
        put_text(object, "variant", row->program.variant);
        put_text(object, "kernel", row->kernel);
        put_text(object, "device", row->device);
        for (enum figure i = 0; i < FIGURE_COUNT; i++)
            put(object, figures[i].json,
                row->figures[i] == FIGURE_UNKNOWN ? json_null()
                                                  : json_integer((json_int_t)row->figures[i]));
        put(object, "occupancy_limit", row->limit ? json_string(row->limit) : json_null());
    }
    return array;
}

bool resources_check_spills(resource_table *table, uint64_t most)
{
    struct map silent = {0};
    bool within = true;
    sort(table);
    VEC_EACH(row, table) {
        const uint64_t spills = row->figures[FIGURE_SPILLS];
        const char *variant = row->program.variant;
        const bool tells_others = row->figures[FIGURE_REGISTERS] != FIGURE_UNKNOWN;
        if (spills == FIGURE_UNKNOWN && tells_others) {
            complain("warning: %s on %s: the binary does not tell the spills of the kernel %s, so "
                     "--max-spills cannot check it; a build for its --target can",
                     row->program.file, row->device, row->kernel);
        } else if (spills == FIGURE_UNKNOWN && !map_get(&silent, span_of(row->device))) {
            complain("warning: %s does not tell its spills, so --max-spills cannot check it",
                     row->device);
            need_memory(map_put(&silent, &tool.arena, span_of(row->device), row));
        }
        if (spills == FIGURE_UNKNOWN || spills <= most)
            continue;
        complain("%s%s on %s: the kernel %s spills %" PRIu64
                 " bytes, and --max-spills allows %" PRIu64,
                 row->program.file, *variant ? tool_printf(" [%s]", variant) : "", row->device,
                 row->kernel, spills, most);
        within = false;
    }
    return within;
}

/* More memory than most GPUs have. */
#define MOST_MEMORY (UINT64_C(16) << 30)

/* What both a kernel's description and a target's record may have. */
static const struct {
    const char *field;
    const char *what;
    bool is_size;
} supplies[] = {
    {"local-memory", "of local memory", true},
    {"constant-memory", "of constant memory", true},
    {"argument-bytes", "of arguments", true},
    {"constant-arguments", "arguments in constant memory", false},
    {"read-images", "images to read", false},
    {"written-images", "images to write", false},
};

/* A small excess would be lost in rounding. */
static const char *format_amount(uint64_t amount, uint64_t other, bool is_size)
{
    if (is_size && strcmp(format_size(amount), format_size(other)) != 0)
        return format_size(amount);
    return tool_printf("%" PRIu64 "%s", amount, is_size ? " bytes" : "");
}

text_list launch_obstacles(struct span kernel, const struct target *target)
{
    const struct span record = buf_span(&target->fields);
    const uint64_t group = target->vendor->dialect.largest_group
                               ? target->vendor->dialect.largest_group
                               : record_number(record, "max-work-group-size");
    const uint64_t items = items_in(record_get(kernel, "required-size"));
    /* A target with this field has a driver that sets private memory aside for all its waves. */
    const uint64_t set_aside = record_number(kernel, "private-memory") *
                               record_number(kernel, "simd-width") * record_number(record, "waves");
    text_list reasons = {0};
    if (set_aside > MOST_MEMORY)
        TOOL_PUSH(&reasons,
                  tool_printf("it needs %s of private memory for each work-item, which is "
                              "%s on the whole device",
                              format_size(record_number(kernel, "private-memory")),
                              format_size(set_aside)));
    for (size_t i = 0; i < COUNT_OF(supplies); i++) {
        const uint64_t needed = record_number(kernel, supplies[i].field);
        const uint64_t most = needed ? record_number(record, supplies[i].field) : 0;
        if (most && needed > most)
            TOOL_PUSH(&reasons, tool_printf("it needs %s %s, and the device has %s",
                                            format_amount(needed, most, supplies[i].is_size),
                                            supplies[i].what,
                                            format_amount(most, needed, supplies[i].is_size)));
    }
    if (group && items > group)
        TOOL_PUSH(&reasons, tool_printf("it requires work-groups of %" PRIu64
                                        " items, and the device allows %" PRIu64,
                                        items, group));
    VEC_EACH(reason, &reasons)
        *reason = tool_printf("the kernel %s cannot be launched: %s", record_text(kernel, "name"),
                              *reason);
    return reasons;
}
