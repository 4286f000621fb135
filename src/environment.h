/* The environment for child processes: the one that the tool started with. ICD loaders cut
 * OCL_ICD_FILENAMES and OPENCL_LAYERS at their first colon, in place, so a child that got the
 * present one would have other drivers than its parent. */
#ifndef CLCC_ENVIRONMENT_H
#define CLCC_ENVIRONMENT_H

#include "base/span.h"

/* Before the first OpenCL call. */
void environment_save(void);

/* `overrides` is NAME=VALUE strings, each with its NUL. The result is in the tool's arena. */
char **environment_with(struct span overrides);

#endif
