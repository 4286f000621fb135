/* What the layer's clBuildProgram, clCompileProgram and clLinkProgram have in common. */
#ifndef CLCC_LAYER_CALL_H
#define CLCC_LAYER_CALL_H

#include "layer/layer.h"

typedef void(CL_CALLBACK *callback)(cl_program program, void *data);

struct headers {
    cl_uint count;
    const cl_program *programs;
    const char **names;
};

/* The application's call. */
struct call {
    cl_program handle;
    cl_uint count;
    const cl_device_id *devices;
    const char *options;
    callback notify;
    void *data;
    enum stage stage;
    struct headers headers; /* only a compile has them */
};

/* Passes a build or a compile on to the driver, unchanged. */
cl_int call_driver(const struct call *call);

/* Gives the call's devices, and sets a bit for each by its place in the context. It returns false
 * for a call that is wrong or unusual. */
bool understand(const struct call *call, cl_context context, struct arena *arena,
                struct device_list *devices, uint64_t *bits);

/* Makes a twin (layer.h) that has an open cache and a copy of the options. NULL when memory runs
 * out. */
struct twin *new_twin(const char *options);

/* Plans the twin's build or compile of the application's own program. It keeps copies of what the
 * application may change later. */
bool plan_twin(struct twin *twin, const struct program *program, enum stage stage,
               struct device_list devices, struct span embedded);

/* Serves the twin's build. `own` is the program that a miss compiles, or NULL for a new one. */
cl_program serve_twin(struct twin *twin, cl_context context, cl_program own, cl_int *status);

/* Takes the program and status that serve_twin gave, and sets the twin's flags. It returns false
 * when the twin is of no further use. */
bool settle_twin(struct twin *twin, cl_program own, cl_program built, cl_int status);

/* Whether a later compile of its object can use the scan's copies of the headers: see past.c. */
bool twin_needs_scan(const struct twin *twin);

/* The driver's own count of references. It shows whether a program holds its context. */
cl_uint context_references(cl_context context);

#endif
