/* The exercises of `clcc doctor --thorough`. Each is a small application that uses one part of
 * OpenCL. It does not know the right answers: those are what the driver gives without clcc. */
#ifndef CLCC_DOCTOR_EXERCISES_H
#define CLCC_DOCTOR_EXERCISES_H

#include "base/buf.h"
#include "machine/devices.h"

/* ---- A small application ----
 *
 * The parts of a small OpenCL application, which knows nothing of clcc. It writes down every answer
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

/* ---- The exercises ---- */

/* These are files in the folder where an exercise runs. */
#define EXERCISE_HEADER "value.h"  /* it defines VALUE */
#define EXERCISE_RECORD "exercise" /* see exercises.c */

struct exercise {
    const char *name;
    void (*run)(struct application *app);
    bool reads_header;
};

enum {
    EXERCISE_COUNT = 8
};

extern const struct exercise exercises[EXERCISE_COUNT];

#endif
