/* Finding the cubin, or machine code, that NVIDIA's driver makes from PTX and leaves in its own
 * cache. It is exactly the code that a source build runs, whatever the options. */
#ifndef CLCC_BACKEND_NVIDIA_DRIVER_CUBIN_H
#define CLCC_BACKEND_NVIDIA_DRIVER_CUBIN_H

#include "base/buf.h"

/* The cache at `folder` must be this process's own. Call this before the driver compiles a program.
 * What the cache holds by then is left out of later searches, because the same PTX may have been
 * compiled with other options. It returns whether there is any such file. */
bool driver_cubin_pass_over(const char *folder);

bool driver_cubin_find(const char *folder, struct span ptx, struct buf *cubin);

#endif
