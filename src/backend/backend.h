/* A back end is one way of compiling and finishing entries. Each fills in this table, in a folder
 * of its own, and registry.c lists them. No other code of the tool asks which one it is dealing
 * with.
 *
 * Every function except `compile` may be NULL. */
#ifndef CLCC_BACKEND_BACKEND_H
#define CLCC_BACKEND_BACKEND_H

#include "backend/step.h"
#include "catalog/catalog.h"

/* What a step needs of the child that runs it. */
struct child_needs {
    bool scratch;         /* the drivers' caches lie in its scratch folder */
    bool alone;           /* a child that has run no other step, and will run none */
    struct buf variables; /* to add to its environment: see cli/environment.h */
};

/* How much compiling a hit still needs, as a word for JSON and as a sentence. */
struct finish_level {
    const char *word;
    const char *text;
};

struct diagnosis {
    const char *finding; /* continues the words "NAME has no device" */
    const char *cure;
    bool is_fatal; /* even if other drivers have devices */
};

struct backend {
    const char *vendor; /* the name in the library's table */

    /* These run in the tool's first process. */

    /* NAME=VALUE settings that move the driver's cache into a child's scratch folder. */
    const char *const *scratch_variables;
    /* Completes a request before it is sent. `environment` is the one that the build came with. */
    void (*prepare)(struct step_request *request, const struct entry_state *entry,
                    struct span environment, struct child_needs *needs);
    /* For a driver whose contexts are dear, this says how many fit into the device's free memory.
     * Without a device, it answers for the fullest one. */
    size_t (*count_contexts)(cl_device_id device);
    /* Adds to an entry what only another entry of the same key has. The new sections are in the
     * tool's arena. It returns false if nothing was added. */
    bool (*merge)(struct entry_content *entry, const struct entry_content *other);
    struct finish_level (*finish_level)(const struct stored *stored, struct span kernels);
    /* Explains why a platform has no device. It returns false for another vendor's platform, and if
     * it knows no reason. */
    bool (*diagnose)(const struct platform *platform, struct diagnosis *diagnosis);

    /* These run in a child. The last three are the steps, which return false after a fault. */

    bool (*is_exclusive)(cl_device_id device);
    bool (*compile)(struct step *step);
    bool (*finish)(struct step *step);
    bool (*specialize)(
        struct step *step); /* it must take at least one variant off the wanted list */
};

#endif
