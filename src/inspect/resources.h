/* What each kernel needs of its device. Add entries to a zeroed table, and then print it. */
#ifndef CLCC_INSPECT_RESOURCES_H
#define CLCC_INSPECT_RESOURCES_H

#include "cli/json.h"
#include "machine/devices.h"
#include "store/entry.h"
#include "target/target.h"

enum figure {
    FIGURE_REGISTERS,
    FIGURE_SCALAR_REGISTERS,
    FIGURE_SPILLS,
    FIGURE_LOCAL_MEMORY,
    FIGURE_PRIVATE_MEMORY,
    FIGURE_SIMD_WIDTH,
    FIGURE_WORK_GROUP_SIZE,
    FIGURE_CODE_SIZE,
    FIGURE_INSTRUCTIONS,
    FIGURE_OCCUPANCY,
    FIGURE_COUNT
};

/* A figure that the target cannot tell. */
#define FIGURE_UNKNOWN UINT64_MAX

/* Its name in JSON. */
const char *figure_name(enum figure figure);

struct program_label {
    const char *file;
    const char *variant; /* may be NULL */
    size_t order;        /* among the variants */
};

struct resource_row {
    struct program_label program;
    const char *kernel;
    const char *device;
    uint64_t figures[FIGURE_COUNT];
    const char *limit; /* of its occupancy, or NULL */
};

typedef VEC(struct resource_row) resource_table;

/* Adds a row for each kernel. */
void resources_add(resource_table *table, const struct entry_content *entry,
                   struct program_label program);

/* Keeps the rows of the kernels that match one of the patterns, if there are any patterns. It
 * returns false, after an error message, if one matches no row. */
bool resources_choose(resource_table *table, const text_list *kernels);

/* Both put the rows of one kernel next to each other. */
void resources_print(resource_table *table);
json_t *resources_json(resource_table *table);

/* Names each kernel that spills more than that, and each device that cannot tell. It returns false
 * if there is such a kernel. */
bool resources_check_spills(resource_table *table, uint64_t most);

/* Gives a sentence for each thing of which a kernel needs more than the device has. */
text_list launch_obstacles(struct span kernel, const struct target *target);

#endif
