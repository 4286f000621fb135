/* Starting the worker, from inside an application.
 *
 * The tool is started by its absolute path, in a session of its own, with default signals and
 * /dev/null for stdio. It closes all other descriptors, forks the worker and ends, and the caller
 * waits for that, so no child stays behind. */
#ifndef CLCC_BUILD_WORKER_H
#define CLCC_BUILD_WORKER_H

#include "build/cache.h"
#include "driver/vendor.h"

/* The hidden command: DIR to detach and do all jobs, or DIR KEY to do one and then end. */
#define WORK_COMMAND "internal-work"

/* The tool that belongs to this library. NULL when there is none, or none may be started. */
const char *worker_find_tool(struct arena *arena, const struct cache *cache);

/* A "variable" field for each that a worker needs to arrive at the same driver and cache. It gets
 * no other, so no layer, no MPI rank and no secret. */
void worker_write_variables(struct buf *record, const struct cache *cache,
                            const struct vendor *vendor);

/* Starts the background worker, unless it is running. False when none is. */
bool worker_wake(const char *tool, const struct cache *cache, const struct vendor *vendor);

/* Has one job done, and waits for it. */
void worker_run(const char *tool, const struct cache *cache, const struct vendor *vendor,
                struct digest key);

#endif
