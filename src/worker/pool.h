/* Child processes that compile. Each is a fresh run of this program, because drivers do not
 * survive a fork, and serves many jobs, because they are slow to start. One that crashes or runs
 * out of time costs its job and is replaced.
 *
 * Set `size` and `timeout_ns` in a zeroed pool, submit jobs, and call pool_wait until it returns
 * NULL. Jobs may be submitted in between. */
#ifndef CLCC_WORKER_POOL_H
#define CLCC_WORKER_POOL_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/cause.h"

struct job {
    struct buf message;      /* the request; after pool_wait, the reply */
    struct span environment; /* NAME=VALUE strings that the worker must have, each with its NUL */
    struct cause accident;   /* REASON_CRASH or REASON_TIMEOUT: `message` is the worker's output */
    uint64_t elapsed_ns;
    void *owner;
    struct job *next;
};

struct worker {
    pid_t pid; /* 0: not running */
    int channel;
    int output;
    struct span environment;
    struct job *job;
    uint64_t started_ns;
    size_t jobs_done;
};

struct pool {
    size_t size;
    uint64_t timeout_ns; /* 0: none */
    struct job *first;
    struct job *last;
    VEC(struct worker) workers;
};

void pool_submit(struct pool *pool, struct job *job);

/* Starts what can be started, and gives one of the jobs that are running, or NULL. */
const struct job *pool_dispatch(struct pool *pool);

/* The next job to end. NULL when none is left; the workers have then been sent home. */
struct job *pool_wait(struct pool *pool);

#endif
