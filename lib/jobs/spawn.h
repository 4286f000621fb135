/* Starting the tool, from inside an application.
 *
 * The tool runs as an unnoticed child (os/process.h). It gets only the environment variables that
 * it is given, which are collected in a record of "variable" fields. */
#ifndef CLCC_JOBS_SPAWN_H
#define CLCC_JOBS_SPAWN_H

#include "os/process.h"
#include "store/cache.h"
#include "vendor/vendor.h"

/* The tool that belongs to this library. It is the one that the settings name, or else the first
 * that lies beside the library, beside the program, or where it was installed. NULL when there is
 * none, or none may be started. */
const char *spawn_find_tool(struct arena *arena, const struct cache *cache);

/* Says why a job for the tool has not been done. */
const char *spawn_explain_failure(struct arena *arena, const struct cache *cache);

/* Adds the variables that the tool needs to use the same cache. So it inherits no layer and no MPI
 * rank. */
void spawn_write_variables(struct buf *record, const struct cache *cache);

enum variable_use {
    VARIABLES_TO_PASS,
    VARIABLES_TO_STORE /* see vendor/registry.h */
};

/* Adds those that the vendor's driver may read. */
void spawn_write_drivers_variables(struct buf *record, const struct vendor *vendor,
                                   enum variable_use use);

/* Adds the variables that the tool needs to reach the remote. They hold credentials, so they must
 * not be stored. */
void spawn_write_remote_variables(struct buf *record, const struct cache *cache);

/* Starts the tool. `arguments` begin with its path. `channel` becomes its stdin and stdout; -1
 * stands for the null device, which is always its stderr. After true, call process_wait. */
bool spawn_tool(struct process *process, const char *const *arguments, const struct buf *variables,
                int channel);

/* ---- The worker ----
 *
 * Starting the worker from inside an application. The tool closes the descriptors that it has
 * inherited, forks the worker, and ends. The caller waits for that end, so the application is left
 * with no child. */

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
