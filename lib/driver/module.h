/* Programs from SPIR-V. These calls are not in OpenCL 1.2, so they are found at run time. */
#ifndef CLCC_DRIVER_MODULE_H
#define CLCC_DRIVER_MODULE_H

#include "driver/query.h"

bool device_takes_spirv(cl_device_id device);

/* `constants` is as in key/spirv.h. NULL on failure. */
cl_program module_create(cl_context context, cl_device_id device, struct span module,
                         struct span constants, cl_int *status);

#endif
