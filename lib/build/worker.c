#include "build/worker.h"

#include <unistd.h>

#include "base/lock.h"
#include "build/remote.h"
#include "store/jobs.h"

/* `key` may be NULL. */
static bool run_tool(const char *tool, const struct cache *cache, const struct vendor *vendor,
                     const char *key)
{
    struct buf variables = {0};
    spawn_write_variables(&variables, cache, vendor->worker_variables);
    /* Not one that the application waits for. */
    if (!key && remote_takes_pushes(cache))
        spawn_write_remote_variables(&variables, cache);
    const pid_t child = spawn_tool((const char *const[]){tool, WORK_COMMAND, cache->dir, key, NULL},
                                   &variables, -1);
    buf_free(&variables);
    return child && spawn_wait(child);
}

bool worker_wake(const char *tool, const struct cache *cache, const struct vendor *vendor)
{
    const int fd = jobs_open_lock(cache->dir);
    const enum lock_state state = lock_peek(fd, JOBS_WORKER_LOCK);
    if (fd >= 0)
        close(fd);
    /* Without locks, every miss would start a worker of its own. */
    return state == LOCK_TAKEN || (state == LOCK_FREE && run_tool(tool, cache, vendor, NULL));
}

void worker_run(const char *tool, const struct cache *cache, const struct vendor *vendor,
                struct digest key)
{
    run_tool(tool, cache, vendor, digest_hex(key).text);
}
