/* The parts of a small OpenCL application, which knows nothing of clcc. It writes down every answer
 * that it gets, so that two of its runs can be compared. It calls the loader as any application
 * does, and so it goes through the layer if that is on.
 *
 * Its record has these fields:
 *
 *     answer     one for each value, as "WHAT = VALUE"
 *     programs   how many programs it had built, compiled or linked
 *     compiled   how many of those the driver itself has compiled
 *     absent     why the device cannot do what was asked
 *     error      the call that has failed
 *
 * After the first "absent" or "error", every function does nothing and returns NULL. Start with
 * application_open. application_close releases all the objects that the functions have made. */
#ifndef CLCC_DOCTOR_THOROUGH_APPLICATION_H
#define CLCC_DOCTOR_THOROUGH_APPLICATION_H

#include "base/buf.h"
#include "machine/devices.h"

enum {
    RESULT_WORDS = 64 /* the size of the buffer that is every kernel's first argument */
};

struct application {
    cl_context context;
    cl_device_id device;
    const struct vendor *vendor;
    cl_command_queue queue;
    cl_mem result;
    struct buf record;
    bool has_stopped;
    uint64_t compiled;
    VEC(cl_program) programs;
    VEC(cl_kernel) kernels;
    VEC(cl_mem) buffers;
};

struct launch {
    const char *name;
    size_t dimensions;
    size_t global[3];
    size_t local[3]; /* zeros let the driver choose */
    size_t offset[3];
    bool may_be_refused; /* a refusal is then an answer like any other */
};

void application_open(struct application *app, cl_context context, const struct device *device);

/* Returns the record, in the tool's arena. */
struct span application_close(struct application *app);

void application_answer(struct application *app, const char *format, ...) PRINTF_LIKE(2, 3);

/* Stops the application, because the device lacks something. */
void application_give_up(struct application *app, const char *why);

/* Stops the application if the call has failed, and returns whether it goes on. */
bool application_need(struct application *app, cl_int status, const char *call);

cl_program application_build(struct application *app, const char *source, const char *options);

/* key/spirv.h describes the form of `constants`. */
cl_program application_build_module(struct application *app, struct span module,
                                    struct span constants);

/* The source can include the header as "header.h". */
cl_program application_compile(struct application *app, const char *source, const char *header,
                               const char *options);
cl_program application_link(struct application *app, const cl_program *objects, cl_uint count);

/* Makes the kernel, and sets its first argument. */
cl_kernel application_kernel(struct application *app, cl_program program, const char *name);
void application_argument(struct application *app, cl_kernel kernel, cl_uint index, size_t size,
                          const void *value);

/* Takes over a buffer or an image that `call` has just returned. */
cl_mem application_keep(struct application *app, cl_mem memory, cl_int status, const char *call);

/* Runs the kernel, and writes down every word that it has written to the result. */
void application_launch(struct application *app, cl_kernel kernel, const struct launch *launch);

#endif
