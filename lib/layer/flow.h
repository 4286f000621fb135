/* What the layer's three ways to build have in common. */
#ifndef CLCC_LAYER_FLOW_H
#define CLCC_LAYER_FLOW_H

#include "layer/layer.h"

typedef void(CL_CALLBACK *callback)(cl_program program, void *data);

/* The application's call. */
struct call {
    cl_program handle;
    cl_uint count;
    const cl_device_id *devices;
    const char *options;
    callback notify;
    void *data;
};

/* The call's devices, and a bit for each. False for a call that is wrong or unusual. */
bool understand(const struct call *call, cl_context context, struct arena *arena,
                struct device_list *devices, uint64_t *bits);

/* With an open cache and a copy of the options. NULL without memory. */
struct twin *new_twin(const char *options);

/* The recipe for a step on the application's own program, with copies of what may change. */
struct recipe recipe_for(const struct program *program, struct twin *twin, enum stage stage,
                         struct span embedded);

/* Takes what build_run gave, and sets the twin's flags. False when it is of no further use. */
bool settle_twin(struct twin *twin, cl_program built, cl_int status);

/* Does to the original what the twin stands for. */
cl_int repeat_on_original(cl_program handle, const struct twin *twin);

/* During a build, before a call whose effect depends on the program's past in a way that only the
 * driver knows: gives the original that past, and drops the twin. */
void hand_over(struct pin *pin);

#endif
