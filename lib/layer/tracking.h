/* What the layer knows about programs made from source, and about their kernels.
 *
 * One lock guards it all, and is never held across a call to the driver. A caller pins a record,
 * gets a snapshot of it, works without the lock, and unpins. The application's last reference
 * to a program reaches the driver only when its kernels and pins have gone too, so a tracked
 * address cannot be reused. The layer adds no reference of its own, which AMD's compiler would
 * refuse. Nothing is freed at exit, so releases from exit handlers are safe. */
#ifndef CLCC_LAYER_TRACKING_H
#define CLCC_LAYER_TRACKING_H

#include "flow/build.h"
#include "layer/quirks.h"
#include "opencl/shape.h"

enum {
    MOST_DEVICES = 64 /* in a context that is served */
};

/* A hit, and the program that was loaded for it: none for a compile, and the handle itself for a
 * link. A miss has a twin too, where its launches are of interest or a link may need its key. That
 * one does not serve, and only pin_new_launch and pin_maker show it. */
struct twin {
    cl_program program;
    struct cache cache;
    struct arena arena;  /* for what the recipe borrows */
    struct build build;  /* its results keep their logs, kernels and binaries */
    const char *options; /* the application's; may be NULL */
    bool serves;
    bool watched; /* its launches are of interest */

    /* All else is unchanged once the twin is shared. */
    cl_program object; /* a compile's, made when its code is first needed: see past.c */
    bool object_is_loaded;
    _Atomic(cl_uint) context_holds; /* what the twin adds to its context's reference count */
    unsigned users;
    struct map noted; /* launches.c's */
    struct arena noted_arena;
};

/* Accepts NULL. For one that has not been given to set_twin. */
void free_twin(struct twin *twin);

static inline const struct target *twin_target(const struct twin *twin)
{
    return twin->build.results.at[0]->target;
}

static inline struct quirks twin_quirks(const struct twin *twin)
{
    return quirks_of(twin_target(twin));
}

/* What the source build said of the kernels, in its order: see store/kernels.h. */
static inline struct span twin_kernels(const struct twin *twin)
{
    return buf_span(&twin->build.results.at[0]->product.kernels);
}

struct link {
    const void *handle;
    struct link *next;
};

struct program {
    struct link link;
    cl_program handle;
    cl_context context;
    struct buf source;
    struct buf given; /* for a loaded object: a record of its binaries; see linking.c */

    /* Under the lock. */
    unsigned references; /* the application's */
    unsigned kernels;
    unsigned pins;
    bool building;
    struct twin *twin;

    /* Only between begin_build and end_build. */
    struct buf constants; /* see key/spirv.h */
    uint64_t built_for;   /* a bit for each of the context's devices that a build has named */
    struct digest last_options;
    bool was_compiled;        /* the application has called clCompileProgram */
    bool was_built_by_driver; /* a build or a compile of the handle has reached the driver */
    bool left_alone;
};

/* A pinned record, and its state at that moment. `program` is NULL for an unknown handle. */
struct pin {
    struct program *program;
    struct twin *twin; /* for a kernel, the one that it came from */
    bool has_kernels;
    unsigned references; /* the application's */
};

/* For a program that has one reference. It takes over `source`. False without memory. */
bool track_program(cl_program handle, cl_context context, struct buf *source);

struct pin pin_program(cl_program handle);
struct pin pin_maker(cl_program handle);
struct pin pin_kernel(cl_kernel handle);
void unpin(struct pin *pin);

/* The application's clRetainProgram (+1) and clReleaseProgram (-1). Gives the count before. */
unsigned count_reference(const struct pin *pin, int change);

/* A new kernel of the pinned program and twin. False without memory. */
bool track_kernel(cl_kernel handle, const struct pin *pin);

/* The same for kernels. A release is counted before the driver sees it and can reuse the address;
 * the pin that comes back keeps the program alive until the driver is done. */
struct pin count_kernel_reference(cl_kernel handle, int change);

struct launch {
    struct shape shape;
    cl_command_queue queue;
};

/* Whether any program of this process has been watched. It takes no lock. */
bool launches_are_watched(void);

/* Empty, unless the kernel's program is watched and this is none of its last few launches. */
struct pin pin_new_launch(cl_kernel handle, const struct launch *launch);

/* Builds of one program take turns. The pin is refreshed. */
void begin_build(struct pin *pin);
void end_build(const struct pin *pin);

/* During a build: the program's new state. Takes over the twin, which may be NULL. */
void set_twin(struct pin *pin, struct twin *twin);

/* What the twins in a context add to its reference count. */
cl_uint twin_holds_on(cl_context context);

#endif
