/* The three things that clcc does with programs: build from source, take the binaries, and build
 * from binaries. Device lists must be in the context's order: PoCL 3.1 returns binaries in the
 * order of the build and lists devices in the order of the context. */
#ifndef CLCC_DRIVER_PROGRAM_H
#define CLCC_DRIVER_PROGRAM_H

#include "driver/query.h"
#include "driver/vendor.h"

/* An extension function that clcc's layer answers for: void (cl_program). A program that clcc
 * itself makes, in a process under the layer, must not be cached a second time. */
#define LEAVE_ALONE_FUNCTION "clLeaveProgramAloneCLCC"

/* `source` is followed by a NUL. A program comes back even when the build fails, for its logs. */
cl_program program_compile(cl_context context, struct device_list devices, struct span source,
                           const char *options, cl_int *status);

/* The same for a program that the application has made. What comes back is a new reference. */
cl_program program_compile_own(cl_program program, struct device_list devices, const char *options,
                               cl_int *status);

/* Fills `binaries[i]` for `devices.at[i]`, the list that the program was built for. One stays
 * empty where the driver gives nothing. On PoCL this compiles every kernel. */
cl_int program_take_binaries(cl_program program, struct device_list devices, struct buf *binaries);

/* NULL when the driver refuses. */
cl_program program_load(cl_context context, const struct vendor *vendor, struct device_list devices,
                        const struct span *binaries, const char *options, cl_int *status);

/* Accepts NULL. */
void program_release(cl_program program);

#endif
