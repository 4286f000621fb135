/* Lists of work-group sizes, kept as text: "64,1,1 16,16,1". */
#ifndef CLCC_DRIVER_LOCAL_SIZE_H
#define CLCC_DRIVER_LOCAL_SIZE_H

#include "base/buf.h"

/* Adds those of `more` that the list lacks. */
void local_sizes_add(struct buf *list, struct span more);

/* Whether the list holds all of `wanted`. */
bool local_sizes_cover(struct span list, struct span wanted);

/* Drops from the list those that `other` lacks. */
void local_sizes_intersect(struct buf *list, struct span other);

#endif
