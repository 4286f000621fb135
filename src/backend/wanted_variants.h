/* Lists of wanted variants. A list has one line, "KERNEL SHAPE", for each launch that an entry
 * should have code for. opencl/shape.h explains the shapes. `kernels` is always an entry's record
 * of descriptions (store/kernels.h). */
#ifndef CLCC_BACKEND_WANTED_VARIANTS_H
#define CLCC_BACKEND_WANTED_VARIANTS_H

#include "backend/message.h"

struct wanted_variant {
    struct span kernel;
    struct span shape;
};

/* Takes the next variant off the front of a list, and skips any malformed lines. */
bool wanted_next(struct span *rest, struct wanted_variant *variant);

bool wanted_hold(struct span wanted_list, struct wanted_variant variant);

/* Adds the variant, unless the list has it. */
void wanted_add(struct buf *wanted_list, struct wanted_variant variant);

/* Adds each local size, such as "64,1,1", for every kernel, and for both small and large grids. */
void wanted_add_sizes(struct buf *wanted_list, struct span kernels, struct span local_sizes);

/* Does the same with the request's local sizes. If it asks for them, this also adds each kernel's
 * reqd_work_group_size, unless that has been tried before. */
void wanted_add_asked(struct buf *wanted_list, struct span kernels,
                      const struct step_request *request);

/* Adds everything that these kernels have code for, so that a new entry can have it too. */
void wanted_add_present(struct buf *wanted_list, struct span kernels);

/* Adds the launches in a job's notes (jobs/queue.h). */
void wanted_add_noted(struct buf *wanted_list, struct span notes);

/* Returns the description of the variant's kernel, which is empty if there is no such kernel. */
struct span wanted_kernel(struct wanted_variant variant, struct span kernels);

/* Whether the list names a variant that has not been dealt with yet. */
bool wanted_any_open(struct span wanted_list, struct span kernels);

#endif
