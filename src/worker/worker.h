/* The jobs that applications have left (jobs/queue.h) as a source of tasks, and rebuilding for new
 * drivers. */
#ifndef CLCC_WORKER_WORKER_H
#define CLCC_WORKER_WORKER_H

#include "runner/report.h"

struct work_options {
    size_t processes;
    uint64_t timeout_ns;
    /* The background worker gives an application time to start, waits for its launches, and takes
     * new jobs as they come. Without this, the jobs that exist now are done at once. */
    bool background;
    bool early;                /* a job that may still get launches stays queued */
    bool polite;               /* take no GPU that is in exclusive mode */
    int lock;                  /* in the background, the descriptor that holds the worker's lock */
    const struct digest *only; /* NULL: all jobs */
    bool is_awaited;           /* by an application; the job gets one try, whoever else is at it */
    const char *file;          /* of the only job, if that is not in the cache */
    /* The id of a `clcc run --wait`. Of the jobs that are not that run's, it does only those that
     * nobody else will, and waits for none. NULL for any other caller. */
    const char *run;
    void (*report)(const struct report_row *row, void *data); /* may be NULL */
    void *data;
};

/* The options that `clcc warm` starts from. */
struct work_options work_defaults(void);

/* Does the queued jobs. It returns when all are done, whether by this process or by another. Unless
 * it is the background worker, it waits for another only up to `lock_wait`, and then does the job
 * as well. */
void worker_do_jobs(const struct work_options *options);

/* Has the background worker keep every job, until this process ends. */
void worker_keep_all_jobs(void);

/* Waits a moment for a background worker to end, if that has nothing left to do. */
void worker_await_end(void);

/* Compiles, for today's drivers, the recipes of the entries used within `max_age_ns`. */
void worker_rebuild(const struct work_options *options, uint64_t max_age_ns);

#endif
