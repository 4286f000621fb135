/* The cubin that NVIDIA's driver makes of PTX by itself, and leaves in its own cache. It is the
 * very code that a source build runs, under every option. */
#ifndef CLCC_FINISH_DRIVER_CUBIN_H
#define CLCC_FINISH_DRIVER_CUBIN_H

#include "base/buf.h"

/* Searches a cache folder that has seen this PTX under one set of options only. */
bool driver_cubin_find(const char *folder, struct span ptx, struct buf *cubin);

#endif
