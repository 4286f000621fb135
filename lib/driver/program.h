/* What clcc does with programs: build, compile or link them, take the binaries, and load
 * binaries. Device lists must be in the context's order: PoCL 3.1 returns binaries in the
 * order of the build and lists devices in the order of the context. */
#ifndef CLCC_DRIVER_PROGRAM_H
#define CLCC_DRIVER_PROGRAM_H

#include "driver/query.h"
#include "driver/vendor.h"

/* An extension function that clcc's layer answers for: void (cl_program). A program that clcc
 * itself makes, in a process under the layer, must not be cached a second time. */
#define LEAVE_ALONE_FUNCTION "clLeaveProgramAloneCLCC"

/* And one for the calling thread's next link: void (void). */
#define LEAVE_LINK_FUNCTION "clLeaveNextLinkAloneCLCC"

/* `source` is followed by a NUL. */
cl_program program_create(cl_context context, cl_device_id device, struct span source,
                          cl_int *status);

/* For a program that clcc has made by other means. */
void program_keep_from_layer(cl_program program, cl_device_id device);

cl_int program_build(cl_program program, struct device_list devices, const char *options);

/* `embedded` is a record with a "header" record each, of "name" and "text". */
cl_int program_compile_object(cl_program program, struct device_list devices, const char *options,
                              struct span embedded);

/* A program may come back even when the link fails, for its logs. */
cl_program program_link(cl_context context, const struct vendor *vendor, struct device_list devices,
                        const cl_program *inputs, cl_uint count, const char *options,
                        cl_int *status);

/* Fills `binaries[i]` for `devices.at[i]`, the list that the program was built for. One stays
 * empty where the driver gives nothing. On PoCL this compiles every kernel. */
cl_int program_take_binaries(cl_program program, struct device_list devices, struct buf *binaries);

/* NULL when the driver refuses. */
cl_program program_load(cl_context context, const struct vendor *vendor, struct device_list devices,
                        const struct span *binaries, const char *options, cl_int *status);

/* The same for an object or a library, which is not built. */
cl_program program_load_object(cl_context context, const struct vendor *vendor,
                               struct device_list devices, const struct span *binaries,
                               cl_int *status);

/* Accepts NULL. */
void program_release(cl_program program);

#endif
