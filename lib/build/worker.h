/* Starting the worker. The tool closes all other descriptors, forks the worker and ends, and the
 * caller waits for that, so no child stays behind. */
#ifndef CLCC_BUILD_WORKER_H
#define CLCC_BUILD_WORKER_H

#include "build/spawn.h"
#include "driver/vendor.h"

/* The hidden command: DIR to detach and do all jobs, or DIR KEY to do one and then end. */
#define WORK_COMMAND "internal-work"

/* Starts the background worker, unless it is running. False when none is. */
bool worker_wake(const char *tool, const struct cache *cache, const struct vendor *vendor);

/* Has one job done, and waits for it. */
void worker_run(const char *tool, const struct cache *cache, const struct vendor *vendor,
                struct digest key);

#endif
