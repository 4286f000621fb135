/* The shape of a launch: what a driver that compiles at launch time specializes its code for. The
 * names of shapes are the ones that PoCL uses:
 *
 *     64-1-1-goffs0-smallgrid    a local size, a global offset of zero, and a small grid
 *     auto-1000-1-1-goffs0       a global size, for which the driver chooses the local size
 *
 * A grid is small if no dimension of the global size reaches 65,535. */
#ifndef CLCC_OPENCL_SHAPE_H
#define CLCC_OPENCL_SHAPE_H

#include "base/span.h"
#include <stdint.h>

#define SHAPE_AUTO "auto-"
#define SHAPE_NO_OFFSET "-goffs0"
#define SHAPE_SMALL_GRID "-smallgrid"

/* It has no padding, so it can be compared as bytes. */
struct shape {
    uint64_t size[3]; /* the local size or, with `automatic`, the global size */
    uint16_t automatic;
    uint16_t has_offset;
    uint32_t small_grid;
};

struct shape_name {
    char text[96];
};

/* The arguments are those of a clEnqueueNDRangeKernel that has succeeded. */
struct shape shape_of_launch(uint32_t dimensions, const size_t *offset, const size_t *global,
                             const size_t *local);

struct shape_name shape_name(const struct shape *shape);

/* Returns false for any text that shape_name would not write. */
bool shape_parse(struct span name, struct shape *shape);

bool is_small_grid(const uint64_t *global);

#endif
