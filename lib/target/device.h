/* Reading a live device's target. It is read once, and kept for the life of the process. Any
 * thread may ask. */
#ifndef CLCC_TARGET_DEVICE_H
#define CLCC_TARGET_DEVICE_H

#include "os/file_digest.h"
#include "target/target.h"

/* Returns NULL, with an OpenCL code in `status`, for an invalid device or without memory. */
const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status);

#endif
