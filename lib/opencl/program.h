/* The calls that build, compile and link programs, take their binaries, and load binaries.
 *
 * Every list of devices must be in the context's order. PoCL 3.1 returns binaries in the order of
 * the build, but lists devices in the order of the context. */
#ifndef CLCC_OPENCL_PROGRAM_H
#define CLCC_OPENCL_PROGRAM_H

#include "base/buf.h"
#include "opencl/query.h"

/* clcc's layer answers for these two extension functions, so that what clcc itself builds in a
 * process under the layer is not cached a second time. The first takes a cl_program. The second
 * takes nothing, and applies to the calling thread's next link. */
#define LEAVE_ALONE_FUNCTION "clLeaveProgramAloneCLCC"
#define LEAVE_LINK_FUNCTION "clLeaveNextLinkAloneCLCC"

/* The source must be followed by a NUL. */
cl_program program_create(cl_context context, cl_device_id device, struct span source,
                          cl_int *status);

/* Tells the layer to ignore a program that clcc has made without program_create. */
void program_keep_from_layer(cl_program program, cl_device_id device);

cl_int program_build(cl_program program, struct device_list devices, const char *options);

/* `embedded` has one "header" record, with a "name" and a "text", for each header in memory. */
cl_int program_compile_object(cl_program program, struct device_list devices, const char *options,
                              struct span embedded);

/* A program may come back even when the link fails, so that its logs can be read. Some drivers hand
 * such a program only to a callback; `with_callback` gets it from them. */
cl_program program_link(cl_context context, struct device_list devices, const cl_program *inputs,
                        cl_uint count, const char *options, bool with_callback, cl_int *status);

/* Fills `binaries[i]` for `devices.at[i]`, which must be the list that the program was built for.
 * A binary stays empty if the driver gives none. On PoCL, this call compiles every kernel. */
cl_int program_take_binaries(cl_program program, struct device_list devices, struct buf *binaries);

/* What a driver needs done around clCreateProgramWithBinary. Either function may be NULL. */
struct load_hooks {
    /* Returns the binary, or a copy of it that is safe to load in this process, or else nothing. */
    struct span (*prepare)(struct span binary, struct arena *arena);
    /* For a driver that unpacks a binary into files, and keeps quiet if it cannot write them. After
     * false, the load fails with CL_OUT_OF_RESOURCES. */
    bool (*is_unpacked)(struct span binary);
};

/* Loads and builds an executable, or returns NULL if the driver refuses. `hooks` may be NULL. */
cl_program program_load(cl_context context, const struct load_hooks *hooks,
                        struct device_list devices, const struct span *binaries,
                        const char *options, cl_int *status);

/* Does the same for an object or a library, which needs no build. */
cl_program program_load_object(cl_context context, const struct load_hooks *hooks,
                               struct device_list devices, const struct span *binaries,
                               cl_int *status);

/* The program may be NULL. */
void program_release(cl_program program);

/* ---- SPIR-V modules ----
 *
 * Creates programs from SPIR-V modules. The calls for that are not in OpenCL 1.2, so they are
 * looked up at run time. */

bool device_takes_spirv(cl_device_id device);

/* Creates a program, and sets its specialization constants. key/spirv.h describes the form of
 * `constants`. On failure it returns NULL, and `status` has the error. */
cl_program module_create(cl_context context, cl_device_id device, struct span module,
                         struct span constants, cl_int *status);

#endif
