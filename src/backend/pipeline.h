/* A pipeline is one entry's way through the pool: a step to compile it, a step to finish it, and
 * a step to compile the variants that are still missing. As a rule, one child runs them all.
 * `clcc build`, the worker and the replays of a recording all use it.
 *
 * Fill in the first group of a zeroed pipeline, and call pipeline_start. Hand each step that the
 * pool gives back to pipeline_continue, until that returns the pipeline. Then read the entry's
 * state and the second group, and call pipeline_free. */
#ifndef CLCC_BACKEND_PIPELINE_H
#define CLCC_BACKEND_PIPELINE_H

#include "backend/backend.h"
#include "pool/pool.h"

struct pipeline {
    const struct backend *backend;
    struct step_request request; /* its kind is that of the latest step */
    struct entry_state entry;    /* what is known so far */
    struct span environment;     /* for the children: see cli/environment.h */
    bool compile;                /* the entry is still to be made */
    bool gather;                 /* look into the driver's cache even if no variant is wanted */
    bool specialize;             /* compile the wanted variants that are not there */
    cl_device_id device;         /* NULL unless this process has opened the driver */
    bool is_guest;               /* see struct pool_step */
    void *owner;

    struct step_reply reply; /* the latest */
    struct cause accident;   /* a crash or a timeout; the step's message is then the output */
    uint64_t elapsed_ns;

    struct pool_step pool_step;
};

/* Whether the pipeline would do anything, given the state of its entry. */
bool pipeline_has_work(struct pipeline *pipeline);

/* The pipeline must have work. */
void pipeline_start(struct pool *pool, struct pipeline *pipeline);

/* Returns the step's pipeline if that has ended, and NULL while it goes on. */
struct pipeline *pipeline_continue(struct pool *pool, struct pool_step *pool_step);

/* Whether the cache has the entry, as far as the pipeline knows. */
bool pipeline_has_entry(const struct pipeline *pipeline);

/* Says in one line why the pipeline has not left a finished entry, or returns NULL if it has. */
const char *pipeline_failure(const struct pipeline *pipeline);

void pipeline_free(struct pipeline *pipeline);

#endif
