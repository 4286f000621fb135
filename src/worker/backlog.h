/* The jobs that are waiting, as one process knows them, in the order in which to do them.
 *
 * Start from a zeroed backlog, and call backlog_refresh before each look at `queued`. */
#ifndef CLCC_WORKER_BACKLOG_H
#define CLCC_WORKER_BACKLOG_H

#include "base/map.h"
#include "worker/job.h"

/* What this process knows of a key. It stays at its address until the process ends. */
struct pending {
    struct digest key;
    uint64_t compile_ns; /* of the application's build, which stands for the job's size */
    uint64_t created_ns;
    uint64_t blocked_ns; /* since when another process has been at it, or 0 */
    uint64_t crowded_ns; /* when there was last no room for it beside its application, or 0 */
    bool is_too_large;   /* it has run out of memory beside its application */
    unsigned failures;
    bool stored;     /* its entry has been made, and the job waits for launches */
    bool visited;    /* all that can be done before the final try has been done */
    bool passed;     /* this process leaves it alone */
    bool final;      /* whether the try that is running is the final one */
    struct job *job; /* NULL unless it is running */
};

struct backlog {
    const struct digest *only;    /* NULL: all keys */
    bool closed;                  /* keys that are not known by now are left alone */
    bool largest_first;           /* otherwise the smallest job comes first */
    VEC(struct pending *) queued; /* neither running nor passed */
    struct map known;
};

void backlog_refresh(struct backlog *backlog);

/* If more jobs wait than the background worker could do in a short time, this deletes the oldest
 * of those that were left to it, and returns how many. They are most likely programs that are built
 * only once. Any other is queued again when it is next built. `lock` is from jobs_open_lock. */
size_t backlog_trim(struct backlog *backlog, int lock);

#endif
