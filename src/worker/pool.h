/* Child processes that compile. Each is a fresh run of this program, because drivers do not
 * survive a fork, and serves many orders, because they are slow to start. One that crashes or runs
 * out of time costs its order and is replaced.
 *
 * Set `size` and `timeout_ns` in a zeroed pool, submit orders, and call pool_wait until it returns
 * NULL. Orders may be submitted in between. */
#ifndef CLCC_WORKER_POOL_H
#define CLCC_WORKER_POOL_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/cause.h"

struct order {
    struct buf message;      /* the request; after pool_wait, the reply */
    struct span environment; /* the whole of the worker's: see environment.h */
    struct cause accident;   /* REASON_CRASH or REASON_TIMEOUT: `message` is the worker's output */
    uint64_t elapsed_ns;
    void *owner;
    struct order *next;
};

struct worker {
    pid_t pid; /* 0: not running */
    int channel;
    int output;
    struct span environment;
    struct order *order;
    uint64_t started_ns;
    size_t orders_done;
};

struct pool {
    size_t size;
    uint64_t timeout_ns; /* 0: none */
    struct order *first;
    struct order *last;
    VEC(struct worker) workers;
};

/* Those that this process may use. */
size_t pool_processor_count(void);

void pool_submit(struct pool *pool, struct order *order);

/* Starts what can be started, and gives one of the orders that are running, or NULL. */
const struct order *pool_dispatch(struct pool *pool);

/* The next order to end. NULL when none is left; the workers have then been sent home. */
struct order *pool_wait(struct pool *pool);

#endif
