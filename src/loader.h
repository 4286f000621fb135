/* The ICD loader, libOpenCL.so.1. A machine may have several, and CUDA's has no layers. */
#ifndef CLCC_LOADER_H
#define CLCC_LOADER_H

#include "base/error.h"

/* Of the one in this process. */
const char *loader_path(void);

bool loader_has_layers(const char *path);

/* Another one on this machine that has layers and finds the same drivers. */
const char *find_loader_with_layers(struct error *error);

#endif
