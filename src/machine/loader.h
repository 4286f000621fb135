/* The ICD loader, libOpenCL.so.1. A machine may have several, and CUDA's does not support
 * layers. */
#ifndef CLCC_MACHINE_LOADER_H
#define CLCC_MACHINE_LOADER_H

#include "base/error.h"

/* The path of the loader that this process uses. */
const char *loader_path(void);

/* How the layer gets into the applications of a loader. */
enum way_in {
    WAY_NONE,
    WAY_AS_LAYER,
    WAY_AS_DRIVER,
};

#define OLD_LOADER_CURE "write the layer's path into a file /etc/OpenCL/vendors/clcc.icd"

enum way_in loader_way_in(const char *path);

/* Finds another loader on this machine that supports layers. NULL when there is none. */
const char *find_loader_with_layers(struct error *error);

#endif
