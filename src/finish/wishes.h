/* Wishes: lines of "KERNEL SHAPE", each a launch that an entry should have code for. Shapes are
 * those of driver/variants.h, and `kernels` is an entry's record of descriptions. */
#ifndef CLCC_FINISH_WISHES_H
#define CLCC_FINISH_WISHES_H

#include "base/buf.h"

struct wish {
    struct span kernel;
    struct span shape;
};

/* Takes the next one off the front. It passes over lines that are no wish. */
bool wishes_next(struct span *rest, struct wish *wish);

bool wishes_hold(struct span wishes, struct wish wish);

/* Unless it is there. */
void wishes_add(struct buf *wishes, struct wish wish);

/* Both grid forms of each size, such as "64,1,1", in every kernel. */
void wishes_add_sizes(struct buf *wishes, struct span kernels, struct span local_sizes);

/* The same for each kernel's reqd_work_group_size, unless that has been tried. */
void wishes_add_required(struct buf *wishes, struct span kernels);

/* All that these kernels have code for, for the entry that is to follow theirs. */
void wishes_add_present(struct buf *wishes, struct span kernels);

/* The description of the wish's kernel; empty if there is none. */
struct span wish_kernel(struct wish wish, struct span kernels);

bool wishes_any_open(struct span wishes, struct span kernels);

#endif
