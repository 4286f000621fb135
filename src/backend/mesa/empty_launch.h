/* llvmpipe makes a kernel's machine code at its first launch. An empty launch has it do that, and
 * runs no work-item, so it needs none of the application's data.
 *
 * The code depends on the formats of any images and on the state of any samplers, so a kernel with
 * such arguments gets no empty launch. It does not depend on the sizes. Later versions of Mesa have
 * two forms of it: one for launches that have no offset and follow the kernel's
 * work_group_size_hint, and one for all others. */
#ifndef CLCC_BACKEND_MESA_EMPTY_LAUNCH_H
#define CLCC_BACKEND_MESA_EMPTY_LAUNCH_H

#include "opencl/query.h"

/* Whether this version of Mesa is known to run nothing in such a launch. */
bool empty_launch_is_safe(const char *driver_version);

/* `description` is the kernel's record: see store/kernels.h. This waits for the launch to end. It
 * returns false if the kernel cannot be launched. */
bool empty_launch(cl_command_queue queue, cl_program program, struct span description,
                  bool with_offset);

#endif
