#include "opencl/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/record.h"

enum {
    LARGE_GRID = 65535
};

bool is_small_grid(const uint64_t *global)
{
    return global[0] < LARGE_GRID && global[1] < LARGE_GRID && global[2] < LARGE_GRID;
}

struct shape shape_of_launch(uint32_t dimensions, const size_t *offset, const size_t *global,
                             const size_t *local)
{
    struct shape shape = {.size = {1, 1, 1}, .automatic = !local, .small_grid = local != NULL};
    for (uint32_t i = 0; i < dimensions && i < COUNT_OF(shape.size); i++) {
        shape.size[i] = local ? local[i] : global[i];
        shape.has_offset |= offset && offset[i];
        shape.small_grid &= global[i] < LARGE_GRID;
    }
    return shape;
}

struct shape_name shape_name(const struct shape *shape)
{
    struct shape_name name;
    snprintf(name.text, sizeof name.text, "%s%" PRIu64 "-%" PRIu64 "-%" PRIu64 "%s%s",
             shape->automatic ? SHAPE_AUTO : "", shape->size[0], shape->size[1], shape->size[2],
             shape->has_offset ? "" : SHAPE_NO_OFFSET, shape->small_grid ? SHAPE_SMALL_GRID : "");
    return name;
}

bool shape_parse(struct span name, struct shape *shape)
{
    *shape = (struct shape){.automatic = span_starts(name, SHAPE_AUTO),
                            .has_offset = !span_find(name, SHAPE_NO_OFFSET),
                            .small_grid = span_ends(name, SHAPE_SMALL_GRID)};
    struct span rest = span_after(name, shape->automatic ? strlen(SHAPE_AUTO) : 0);
    struct span digits;
    for (size_t i = 0; i < COUNT_OF(shape->size); i++)
        if (!span_split(&rest, '-', &digits) || !parse_number(digits, &shape->size[i]) ||
            shape->size[i] == 0)
            return false;
    return span_is(name, shape_name(shape).text);
}
