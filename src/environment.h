/* Environments for child processes, each a span of NAME=VALUE strings with their NULs.
 *
 * The tool's own is the one that it started with. ICD loaders cut OCL_ICD_FILENAMES and
 * OPENCL_LAYERS at their first colon, in place, so a child that got the present one would have
 * other drivers than its parent. Results are in the tool's arena. */
#ifndef CLCC_ENVIRONMENT_H
#define CLCC_ENVIRONMENT_H

#include "base/buf.h"

/* Before the first OpenCL call. */
void environment_save(void);

struct span environment_saved(void);

void environment_add(struct buf *environment, const char *name, const char *value);

/* `base`, with `overrides` in place of the variables of the same names. It frees `overrides`. */
struct span environment_merge(struct span base, struct buf *overrides);

/* NULL when it is not set. */
const char *environment_get(struct span environment, const char *name);

/* For posix_spawn. */
char **environment_array(struct span environment);

#endif
