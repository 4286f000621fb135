/* Starting the worker from inside an application. The tool closes the descriptors that it has
 * inherited, forks the worker, and ends. The caller waits for that end, so the application is left
 * with no child. */
#ifndef CLCC_JOBS_WORKER_H
#define CLCC_JOBS_WORKER_H

#include "jobs/tool.h"
#include "vendor/vendor.h"

/* The hidden command:
 *
 *     DIR                     detach, and do all jobs
 *     DIR KEY SECONDS         do that job, with this long for each step, and then end
 *     DIR KEY SECONDS early   the same, but the job stays if launches may still come
 *     DIR KEY SECONDS -       do the job whose file is stdin; it fails if no entry is made
 *     DIR KEY 0 ahead         detach, and look ahead as the job in stdin says */
#define WORK_COMMAND "internal-work"
#define WORK_EARLY "early"
#define WORK_STDIN "-"
#define WORK_AHEAD "ahead"

enum worker_state {
    WORKER_RUNS,
    WORKER_WOULD_STAY, /* it would become this process's child: see process_adopts_orphans */
    WORKER_HAS_NO_ROOM,
    WORKER_FAILED,
};

/* Starts the background worker, unless it is running. */
enum worker_state worker_wake(const char *tool, const struct cache *cache,
                              const struct vendor *vendor);

struct awaited_job {
    struct digest key;
    uint64_t compile_ns; /* the time of the source build, from which the job's time limit follows */
    int file;            /* -1 for the job in the cache */
    bool is_early;
};

/* Starts the tool to do one job, and waits until it has ended. */
enum process_end worker_run_job(const char *tool, const struct cache *cache,
                                const struct vendor *vendor, struct awaited_job job);

/* Starts a look-ahead (flow/look_ahead.h), whose job is in the open file. It returns true if one
 * with this key runs now. */
bool worker_look_ahead(const char *tool, const struct cache *cache, const struct vendor *vendor,
                       struct digest key, int file);

#endif
