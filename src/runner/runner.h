/* The one runner of tasks. A task is one entry's way through the pool: a step to compile it, a step
 * to finish it, and a step to compile the variants that are still missing. As a rule, one child
 * runs them all.
 *
 * Files, jobs, recordings and guesses are only sources of tasks. A source fills in the first group
 * of a zeroed task, and gives it to runner_start. It gets the task back with its outcome, and then
 * frees it. */
#ifndef CLCC_RUNNER_RUNNER_H
#define CLCC_RUNNER_RUNNER_H

#include "backend/backend.h"
#include "pool/pool.h"

enum task_outcome {
    TASK_CACHED, /* the entry was there */
    TASK_COMPILED,
    TASK_FINISHED, /* it was there, and has been added to */
    TASK_UNCACHED,
    TASK_FAILED,
    /* Only a source gives these. */
    TASK_SKIPPED, /* it cannot be done here */
    TASK_DROPPED, /* a job that kept failing */
    TASK_OUTCOME_COUNT
};

struct task {
    const char *name; /* for the line of progress; may be NULL if there is none */
    const struct backend *backend;
    struct step_request request; /* its kind is that of the latest step */
    struct entry_state entry;    /* what is known so far */
    struct span environment;     /* for the children: see cli/environment.h */
    bool compile;                /* the entry is still to be made */
    bool gather;                 /* look into the driver's cache even if no variant is wanted */
    bool specialize;             /* compile the wanted variants that are not there */
    bool is_guest;               /* see struct pool_step */
    cl_device_id device;         /* NULL unless this process has opened the driver */
    void *owner;

    enum task_outcome outcome;
    const char *trouble;     /* in one line, why it has left no finished entry; otherwise NULL */
    struct step_reply reply; /* the latest */
    struct cause accident;   /* a crash or a timeout; the step's message is then the output */
    uint64_t elapsed_ns;
    bool has_compiled;
    struct pool_step pool_step;
};

/* Whether the task would do anything, given the state of its entry. */
bool task_has_work(struct task *task);

/* Whether the cache has the entry, as far as the task knows. */
bool task_has_entry(const struct task *task);

void task_free(struct task *task);

struct task_source {
    /* Starts the tasks that are due. It is called at the start, whenever a task has ended, and
     * every 50 ms. Returns true to be called again even if no task is running. */
    bool (*feed)(void *data);
    void (*take_back)(struct task *task, void *data);
    /* Called when the children have been ended; may be NULL. */
    void (*rest)(bool had_children, void *data);
};

/* Start from a zeroed one, and set the pool's size and timeout. */
struct runner {
    struct pool pool;
    uint64_t rest_ns; /* without work, after which the children give their devices back */
    size_t done;      /* these two are the source's, for the line of progress */
    size_t total;

    size_t running;
    uint64_t busy_ns;   /* since when tasks have been running */
    uint64_t active_ns; /* when one last ran; a source may move that on */
};

/* Returns when no task is running and the source has no more. */
void runner_run(struct runner *runner, const struct task_source *source, void *data);

/* The task must have work. */
void runner_start(struct runner *runner, struct task *task);

#endif
