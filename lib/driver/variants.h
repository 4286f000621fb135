/* Launch variants. PoCL compiles a kernel anew for each shape of launch, and names the code after
 * the shape. clcc uses the same names:
 *
 *     64-1-1-goffs0-smallgrid    the local size; the offset is zero; no dimension reaches 65,535
 *     auto-1000-1-1-goffs0       not a variant: a global size, for which the driver chooses one
 *
 * A kernel's description (kernels.h) has three lists of words about them:
 *
 *     variants      those in the binary
 *     local-sizes   those of them that are there for both grids at offset zero, as "64,1,1"
 *     launches      shapes that a worker has dealt with, whether or not that gave a variant */
#ifndef CLCC_DRIVER_VARIANTS_H
#define CLCC_DRIVER_VARIANTS_H

#include <stdint.h>

#include "base/buf.h"

#define SHAPE_AUTO "auto-"
#define SHAPE_NO_OFFSET "-goffs0"
#define SHAPE_SMALL_GRID "-smallgrid"

enum {
    /* Per kernel. Past either, applications add no more. */
    MAX_VARIANTS = 32,
    MAX_LAUNCHES = 64,
};

/* It has no padding, so it can be compared as bytes. */
struct shape {
    uint64_t size[3]; /* local or, with `automatic`, global */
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

/* False for anything that shape_name would not write. */
bool shape_parse(struct span name, struct shape *shape);

/* Whether the driver counts this global size as a small grid. */
bool is_small_grid(const uint64_t *global);

/* Sets "variants" and "local-sizes" in the description of a kernel. */
void variants_describe(struct buf *kernel, struct span binary);

/* Whether the kernel has as many as applications may add. */
bool variants_are_full(struct span kernel);

/* Whether a worker should hear of this launch of the kernel. */
bool variants_lack(struct span kernel, const char *shape);

#endif
