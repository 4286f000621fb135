/* Launching the small kernels with which clcc tests a device or asks it something. */
#ifndef CLCC_BACKEND_DRIVER_LAUNCH_H
#define CLCC_BACKEND_DRIVER_LAUNCH_H

#include "opencl/calls.h"

/* Runs one of clcc's own kernels, whose one argument is a buffer of `size` bytes, and reads that.
 * `global` has three sizes, and the driver chooses the local ones. */
cl_int launch_kernel(cl_context context, cl_device_id device, cl_program program, const char *name,
                     const size_t *global, void *out, size_t size);

#endif
