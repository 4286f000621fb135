/* Reading a live device's target. It is made once, and kept for the life of the process. Any
 * thread may ask. */
#ifndef CLCC_TARGET_DEVICE_H
#define CLCC_TARGET_DEVICE_H

#include "os/file_digest.h"
#include "target/target.h"

/* Returns NULL, with an OpenCL code in `status`, for an invalid device or without memory. */
const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status);

/* The layer calls this when the drivers start. They may read their variables then, so a target's
 * builds are uncached once one of those is no longer as it was. Only the first call counts, and no
 * other thread may ask for a target meanwhile. */
void targets_note_variables(void);

#endif
