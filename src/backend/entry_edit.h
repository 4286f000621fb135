/* An entry that a step has read whole, so as to improve it and store it again.
 *
 * Open a zeroed edit, change its sections, and commit it. Free it whatever happened. Faults go into
 * the step's reply. */
#ifndef CLCC_BACKEND_ENTRY_EDIT_H
#define CLCC_BACKEND_ENTRY_EDIT_H

#include "backend/step.h"
#include "store/entry.h"

struct entry_edit {
    struct step *step;
    struct sections sections;
    bool changed;
    uint64_t started_ns;
    bool has_lock;
    int lock;
};

/* Reads the entry of the step's key from the first location that has a sound one. Other processes
 * that edit it wait until this edit is freed, so that nobody's additions are lost. */
bool entry_edit_open(struct entry_edit *edit, struct step *step);

/* Reads the entry without making others wait. Open the edit before you change it. */
bool entry_edit_read(struct entry_edit *edit, struct step *step);

/* Loads a binary as a hit would load it. It returns NULL if the driver refuses. */
cl_program entry_edit_load(const struct entry_edit *edit, struct span binary, cl_int *status);

/* Appends the descriptions of a binary's kernels. */
cl_int entry_edit_describe(const struct entry_edit *edit, struct span binary, struct buf *kernels);

/* Loads both the entry's binary and the candidate, and compares the descriptions of their kernels.
 * Unless those are equal, it returns false with the reason in `why`. The fault is FAULT_SYSTEM if
 * another try may succeed. */
bool entry_edit_would_take(const struct entry_edit *edit, struct span candidate, struct error *why);

/* Stores the entry if it has changed, and brings the step's state of it up to date. */
bool entry_edit_commit(struct entry_edit *edit);

void entry_edit_free(struct entry_edit *edit);

#endif
