/* Starting the worker from inside an application. The tool closes the descriptors that it has
 * inherited, forks the worker, and ends. The caller waits for that end, so the application is left
 * with no child. */
#ifndef CLCC_JOBS_WORKER_H
#define CLCC_JOBS_WORKER_H

#include "jobs/tool.h"
#include "vendor/vendor.h"

/* The hidden command:
 *
 *     DIR             detach, and do all jobs
 *     DIR KEY queued  do that job, and then end
 *     DIR KEY early   the same, but the job stays if launches may still come
 *     DIR KEY given   do the job whose file is stdin
 *     DIR KEY ahead   detach, and look ahead as the job in stdin says */
#define WORK_COMMAND "internal-work"

enum work_manner {
    WORK_ALL,
    WORK_QUEUED,
    WORK_EARLY,
    WORK_GIVEN,
    WORK_AHEAD,
    WORK_MANNER_COUNT
};

extern const char *const work_manner_names[WORK_MANNER_COUNT];

struct work_order {
    enum work_manner manner;
    struct digest key;
    int file; /* for the last two manners */
    uint64_t patience_ns;
};

/* Starts the tool, and waits until it has ended or detached, or until the time is up. */
enum process_end worker_start(const struct cache *cache, const struct vendor *vendor,
                              struct work_order order);

#endif
