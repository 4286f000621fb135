/* An entry, read whole so that a step can improve it and store it again.
 *
 * Open a zeroed draft, change its sections, commit it, and free it whatever happened. Faults go to
 * the step. */
#ifndef CLCC_FINISH_DRAFT_H
#define CLCC_FINISH_DRAFT_H

#include "store/entry.h"
#include "worker/step.h"

struct draft {
    struct step *step;
    struct sections sections;
    bool changed;
    uint64_t started_ns;
};

/* The entry of the step's key, from the first place that has a sound one. */
bool draft_open(struct draft *draft, struct step *step);

/* NULL when the driver refuses the binary, which is loaded as a hit would load it. */
cl_program draft_load(const struct draft *draft, struct span binary, cl_int *status);

/* Appends the descriptions of a binary's kernels. */
cl_int draft_describe(const struct draft *draft, struct span binary, struct buf *kernels);

/* Loads the entry's binary and the candidate, and compares their kernels' descriptions. False,
 * with the reason in `why`, unless they are equal. */
bool draft_would_take(const struct draft *draft, struct span candidate, struct error *why);

/* Stores it if it has changed, and brings the step's result up to date. */
bool draft_commit(struct draft *draft);

void draft_free(struct draft *draft);

#endif
