/* What a child process does for one order. task.h strings the steps together.
 *
 * A request is a result (message.h) with these fields beside it:
 *
 *     step                          a number from the enum below
 *     device                        PLATFORM.DEVICE; without it, any device of the target
 *     target                        the digest that the device must have; may be absent
 *     polite                        1: take no GPU that is in exclusive mode
 *     directory                     the working directory; may be absent
 *     job                           a file; nothing is stored once it is gone
 *     recipe                        see build/recipe.h
 *     inputs                        a link's, where it has no units: see build/link.h
 *     time-ns                       when the build began
 *     same-key                      1: arriving at another key than the result's is a fault
 *     look-first                    1: compile only if there is no entry
 *     wishes                        lines of "KERNEL SHAPE" (driver/variants.h)
 *     small-grids                   which of them STEP_SPECIALIZE is to make
 *     bounded                       1: they are an application's, and the limits apply
 *     last-chance                   1: what is still missing will not be compiled
 *
 * A reply is a result with these:
 *
 *     fault                         why the step could not be done
 *     held                          1: only exclusive GPUs would do
 *     unfinished                    1: as build_is_unfinished has it
 *     wishes                        those that the entry still lacks */
#ifndef CLCC_WORKER_STEP_H
#define CLCC_WORKER_STEP_H

#include "build/build.h"
#include "devices.h"

enum step_kind {
    STEP_TRIAL,      /* the doctor's; its request has "device" and "cache" only */
    STEP_COMPILE,    /* source to entry */
    STEP_FINISH,     /* add a cubin, descriptions, or the variants that the driver's cache has */
    STEP_SPECIALIZE, /* compile variants, and add them */
};

struct step {
    struct span request;
    struct buf *reply;
    const struct device *device;
    struct result result; /* the request's, and then the reply's */
    struct error fault;
};

/* Made at the first call and kept, since making one can take longer than a build. */
cl_context step_context(struct step *step);

/* False, with the fault, once the job has been deleted: its cache may be gone too. */
bool step_is_wanted(struct step *step);

/* The request's recipe, planned for the step's device. Free the build either way. */
bool step_plan(struct step *step, struct build *build);

/* Each is false after a fault. A build that fails is an outcome, not a fault. */
bool step_compile(struct step *step);          /* worker/compile.c */
bool step_add_cubin(struct step *step);        /* finish/cubin.c */
bool step_describe_kernels(struct step *step); /* finish/describe.c */
bool step_gather_variants(struct step *step);  /* finish/gather.c */
bool step_specialize(struct step *step);       /* finish/specialize.c */

#endif
