/* Variants for a small grid that need no compiling.
 *
 * The code for a large grid is right for every grid. With a fixed local size and no offset, the
 * only thing more that PoCL tells its compiler about a small grid is a limit on the number of
 * groups. A program that never asks for the size of its grid thus gets the same code for both. */
#ifndef CLCC_BACKEND_POCL_SMALL_GRID_H
#define CLCC_BACKEND_POCL_SMALL_GRID_H

#include "base/buf.h"

/* Within the private cache, makes each such wanted variant as a copy of the one for a large grid,
 * if that is there. The other wanted variants are added to `left`. The cache must hold no
 * placeholder but those for generic code. */
void small_grid_copy_from_large(struct span wanted_list, struct buf *left);

#endif
