/* Creates programs from SPIR-V modules. The calls for that are not in OpenCL 1.2, so they are
 * looked up at run time. */
#ifndef CLCC_OPENCL_MODULE_H
#define CLCC_OPENCL_MODULE_H

#include "opencl/query.h"

bool device_takes_spirv(cl_device_id device);

/* Creates a program, and sets its specialization constants. key/spirv.h describes the form of
 * `constants`. On failure it returns NULL, and `status` has the error. */
cl_program module_create(cl_context context, cl_device_id device, struct span module,
                         struct span constants, cl_int *status);

#endif
