/* Doing the jobs that applications have left (store/jobs.h), and rebuilding for new drivers. */
#ifndef CLCC_QUEUE_QUEUE_H
#define CLCC_QUEUE_QUEUE_H

#include "base/hash.h"
#include "store/meta.h"

enum work_outcome {
    WORK_STORED,   /* a new entry */
    WORK_FINISHED, /* an entry that was there has been seen to */
    WORK_CACHED,   /* a rebuild that was not needed */
    WORK_SKIPPED,
    WORK_FAILED,
    WORK_DROPPED, /* a job that kept failing */
    WORK_OUTCOME_COUNT
};

struct work_report {
    enum work_outcome outcome;
    struct digest key;
    const struct meta *meta; /* of the job, or of the entry that was rebuilt */
    const char *device;
    const char *detail; /* "" for success */
    uint64_t elapsed_ns;
};

struct work_options {
    size_t processes;
    uint64_t timeout_ns;
    /* The background worker's way: leave the application its start, wait for its launches, take
     * new jobs as they come. Otherwise the jobs that are there are done at once. */
    bool background;
    bool polite;               /* take no GPU that is in exclusive mode */
    int lock;                  /* in the background, the descriptor that holds the worker's lock */
    const struct digest *only; /* NULL: all jobs */
    void (*report)(const struct work_report *report, void *data); /* may be NULL */
    void *data;
};

/* `clcc warm`'s. */
struct work_options work_defaults(void);

/* Returns when all is done, here or by another process. */
void queue_run(const struct work_options *options);

/* Gives a background worker that has nothing left a moment to end. */
void queue_await_worker(void);

/* Compiles, for today's drivers, the recipes of the entries used within `max_age_ns`. */
void queue_rebuild(const struct work_options *options, uint64_t max_age_ns);

#endif
