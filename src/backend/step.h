/* A step, as the child that runs it sees it. message.h says what the messages hold. */
#ifndef CLCC_BACKEND_STEP_H
#define CLCC_BACKEND_STEP_H

#include "backend/message.h"
#include "flow/build.h"
#include "machine/devices.h"
#include "opencl/calls.h"

struct step {
    struct step_request request;
    struct entry_state entry; /* as it was sent; the step brings it up to date */
    struct step_reply reply;
    const struct device *device;
    const struct family *family; /* NULL unless the device is a stand-in */

    /* For a step that builds from source: see driver.h. */
    struct build build;
    struct compile_lock lock;
    struct arena arena;
};

/* Returns a context for the step's device. It is made at the first call and then kept, since making
 * one can take longer than a build. It is NULL where no driver compiles. */
cl_context step_context(struct step *step);

/* Returns false, with a fault, once the job has been deleted. Its cache may be gone too. */
bool step_is_wanted(struct step *step);

/* ---- Small kernels ----
 *
 * Launching the small kernels with which clcc tests a device or asks it something. */

/* Runs one of clcc's own kernels, whose one argument is a buffer of `size` bytes, and reads that.
 * `global` has three sizes, and the driver chooses the local ones. */
cl_int launch_kernel(cl_context context, cl_device_id device, cl_program program, const char *name,
                     const size_t *global, void *out, size_t size);

#endif
