/* The one decision of how a miss gets its binary.
 *
 * On most drivers the process that has compiled takes the binary. On some, that runs the compiler
 * again, which is slow and can crash. An application then leaves a job to another process, and
 * takes the binary itself only if there is no such process to be had. */
#ifndef CLCC_SERVE_ROUTE_H
#define CLCC_SERVE_ROUTE_H

#include "flow/build.h"

enum route_kind {
    ROUTE_TAKE_HERE,
    ROUTE_QUEUE,
    ROUTE_UNCACHED,
};

enum job_time {
    JOB_WHEN_ASKED, /* by `clcc warm` */
    JOB_IN_BACKGROUND,
    JOB_DURING_CALL,
};

struct route {
    enum route_kind kind;
    enum job_time time; /* of ROUTE_QUEUE */
    /* For ROUTE_UNCACHED, why. Otherwise, if it has a reason, why the usual way is not taken. */
    struct cause cause;
    bool lacks_tool; /* ROUTE_TAKE_HERE, where the tool would have done better */
};

enum worker_record {
    WORKER_UNTRIED,
    WORKER_HAS_FAILED, /* at this very build */
};

/* Decides for all the build's misses. Call it before they are compiled. */
struct route route_choose(const struct build *build, enum worker_record worker);

/* Whether the build may leave jobs at all. */
bool route_has_jobs(const struct build *build);

/* Whether there is a tool to start. */
bool route_has_tool(const struct build *build);

/* Whether a process may be started that outlives the call. */
bool route_can_detach(const struct build *build);

/* When a job that finishes an entry is done. */
enum job_time route_finishing_time(const struct build *build);

static inline enum finish_mode route_finish_mode(const struct build *build)
{
    return (enum finish_mode)build->cache->settings.value[SETTING_FINISH].number;
}

#endif
