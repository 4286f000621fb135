/* One entry's way through the child processes: compile, finish, and compile the variants that are
 * still missing (step.h). `clcc build`, the job queue and `warm --rebuild` all go this way.
 *
 * Fill the first group of a zeroed task, and call task_start. Hand each order that the pool gives
 * back to task_continue, until that gives the task. Then read the second group, and task_free. */
#ifndef CLCC_WORKER_TASK_H
#define CLCC_WORKER_TASK_H

#include "worker/pool.h"
#include "worker/step.h"

struct task {
    struct buf request;      /* the fields that are the same for every step */
    struct span environment; /* see environment.h */
    struct result *result;   /* what is known; it is updated */
    enum finishing finishing;
    bool compile;    /* there is no entry yet */
    bool gather;     /* look into the driver's cache even without wishes */
    bool specialize; /* compile what it has not got */
    bool unfinished;
    bool required_sizes;     /* wish for what reqd_work_group_size calls for */
    const char *local_sizes; /* and for these, in every kernel; may be NULL */
    struct buf wishes;       /* and for these; afterwards, what is still missing */
    void *owner;

    struct cause accident; /* a crash or a timeout; the order's message is then the output */
    const char *fault;     /* or why else a step was not done; NULL if all were */
    bool held;
    enum step_kind step; /* the last */
    uint64_t elapsed_ns;

    struct order order;
    const char *driver_cache;
    bool small_grids;
};

/* Adds the recipe to the request. */
void task_write_recipe(struct task *task, const struct recipe *recipe);

/* Whether the task would do anything, given the entry that its result describes. */
bool task_has_work(struct task *task);

/* Only for a task that has work. */
void task_start(struct pool *pool, struct task *task);

/* NULL while the order's task goes on. */
struct task *task_continue(struct pool *pool, struct order *order);

/* Why the task has not left a finished entry, in one line; NULL if it has. */
const char *task_failure(const struct task *task);

void task_free(struct task *task);

#endif
