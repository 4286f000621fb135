/* What a caller wants of the flow. The flow reads these fields, and never asks who its caller is.
 */
#ifndef CLCC_FLOW_POLICY_H
#define CLCC_FLOW_POLICY_H

#include "opencl/calls.h"
#include <stdbool.h>

struct build;
struct driver_options;

struct policy {
    bool leaves_work;       /* slow work is left to the worker: see flow/queue.h */
    bool counts;            /* the build is counted in the journal, and traced */
    bool has_time;          /* the kernels are described in full, even where that is slow */
    bool answers_arguments; /* the caller answers argument queries from the descriptions */
    bool keeps_failed_link; /* the caller wants the program of a link that has failed */
    bool takes_portable;    /* a portable entry will do: see flow/portable.h */

    /* The rest is for a child process of the tool, which builds on another process's behalf. */

    bool entry_only;  /* an entry that is found is not loaded, and a new one is not pushed */
    bool recompiles;  /* no entry is looked for */
    bool never_waits; /* not even for another process that is compiling the same key */
    /* Either hook may be NULL. If one returns false, the binary is not taken, or nothing is stored.
     */
    bool (*before_take)(struct build *build, cl_program program);
    bool (*before_store)(struct build *build);
    /* For a target that has no device, this stands in for the driver. It gives the result its
     * binary, log and kernels, and returns the status that a driver would. */
    cl_int (*compiler)(struct build *build, const struct driver_options *options);
    void *data;                     /* for the hooks */
    const struct policy *for_units; /* for the compiles that a link starts; NULL for this policy */
};

extern const struct policy policy_of_tool, policy_of_library, policy_of_layer;

#endif
