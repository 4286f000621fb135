/* The target: everything about a device and its driver that can change the compiled code, and
 * nothing that merely tells two equal devices or machines apart.
 *
 * A device's target is worked out once and kept for the life of the process. Thread-safe. */
#ifndef CLCC_DRIVER_TARGET_H
#define CLCC_DRIVER_TARGET_H

#include "base/arena.h"
#include "base/cause.h"
#include "base/file_digest.h"
#include "driver/vendor.h"

struct target {
    cl_platform_id platform;
    cl_device_id root;
    const struct vendor *vendor;
    const char *platform_name;
    const char *device_name;
    const char *driver_version;

    struct buf fields; /* a record */
    struct digest digest;
    const char *unidentified; /* why `digest` must not be used, or NULL */
    bool compiles_for_cpu;    /* it is a CPU device, and has a compiler */
    bool has_variables;       /* a variable that changes the code is set */

    struct buf environment; /* the driver's variables, as they were at first */
    struct arena arena;
    struct target *next;
};

/* NULL, with an OpenCL code in `status`, for an invalid device or without memory. */
const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status);

/* Whether `digest` describes what the driver would do now. Drivers read some variables once and
 * others at each build, so after a change to any of them there is no telling. */
bool target_is_certain(const struct target *target, struct cause *cause);

#endif
