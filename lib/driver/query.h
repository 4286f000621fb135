/* OpenCL's size-then-value queries. Text lives in the arena and is "" when the driver has none. */
#ifndef CLCC_DRIVER_QUERY_H
#define CLCC_DRIVER_QUERY_H

#include <stdint.h>

#include "base/arena.h"
#include "driver/opencl.h"

const char *query_platform_text(struct arena *arena, cl_platform_id platform,
                                cl_platform_info what);
const char *query_device_text(struct arena *arena, cl_device_id device, cl_device_info what);
const char *query_kernel_text(struct arena *arena, cl_kernel kernel, cl_kernel_info what);
const char *query_argument_text(struct arena *arena, cl_kernel kernel, cl_uint index,
                                cl_kernel_arg_info what);
const char *query_program_text(struct arena *arena, cl_program program, cl_program_info what);
const char *query_build_log(struct arena *arena, cl_program program, cl_device_id device);
const char *query_build_options(struct arena *arena, cl_program program, cl_device_id device);

/* Any property of 4 or 8 bytes; 0 when the driver has none. */
uint64_t query_device_number(cl_device_id device, cl_device_info what);

/* The device itself, or the one that a sub-device was cut from. Root handles are never reused. */
cl_device_id query_root_device(cl_device_id device);

/* An extension function of the device's platform, or NULL. */
void (*query_extension(cl_device_id device, const char *name))(void);

struct device_list {
    cl_device_id *at;
    cl_uint count;
};

cl_int query_context_devices(struct arena *arena, cl_context context, struct device_list *devices);
cl_int query_program_devices(struct arena *arena, cl_program program, struct device_list *devices);

/* The position of the device, else of its root, else `count`. */
cl_uint device_list_find(struct device_list devices, cl_device_id device);

/* Those of `all` that the arguments of clBuildProgram name, in its order and each once. */
cl_int device_list_choose(struct arena *arena, struct device_list all, cl_uint count,
                          const cl_device_id *devices, struct device_list *chosen);

#endif
