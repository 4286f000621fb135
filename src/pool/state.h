/* What a pool consists of. pool.h has its manual. */
#ifndef CLCC_POOL_STATE_H
#define CLCC_POOL_STATE_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/cause.h"
#include "opencl/calls.h"
#include "os/process.h"

struct pool_step {
    struct buf message;      /* the request; after pool_wait, the reply */
    struct span environment; /* the child's whole environment: see cli/environment.h */
    const char *job;         /* the child is killed once this file is gone; may be NULL */
    size_t (*count_contexts)(cl_device_id device); /* as in struct backend; may be NULL */
    cl_device_id device;                           /* for that function */
    bool needs_scratch;
    bool alone;    /* it gets a child that runs no other step, before or after */
    bool is_guest; /* it runs beside an application, which gets the memory if that is short */
    /* A crash, a timeout, want of memory or a job that is gone. `message` is then output. */
    struct cause accident;
    uint64_t elapsed_ns;
    void *owner;
    struct pool_step *next;
};

struct child {
    struct process process; /* its id is 0 while this place in the pool is empty */
    int channel;
    int output;
    const char *scratch; /* may be NULL */
    struct span environment;
    struct pool_step *step;
    const struct pool_step *latest; /* only compared: the step may have been freed */
    uint64_t started_ns;
    size_t steps_done;
    uint64_t memory; /* at the last look */
    bool has_context;
    bool is_dismissed; /* it has been told to end, and has not been waited for */
};

static inline bool child_is_in_service(const struct child *child)
{
    return child->process.id && !child->is_dismissed;
}

struct pool {
    size_t size;
    uint64_t timeout_ns; /* 0: none */
    size_t to_come;      /* the steps that the caller is yet to submit, if it knows */

    struct pool_step *first;
    struct pool_step *last;
    VEC(struct child) children;
    VEC(struct socket_watch) watches; /* one for each child */

    /* What room.h goes by. */
    size_t fitting;       /* fewer children than have once run out of memory, or 0 */
    size_t most_contexts; /* one more than fit, or 0 until that is asked */
    uint64_t largest_child;
    uint64_t looked_ns;
    uint64_t context_started_ns;
    uint64_t spent_ns; /* in the steps that have not had to start a child */
    uint64_t steps_done;
};

#endif
