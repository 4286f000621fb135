#include "jobs/worker.h"

#include <inttypes.h>
#include <stdio.h>

#include "jobs/queue.h"
#include "os/lock.h"
#include "os/process_room.h"

enum {
    /* Getting the binary out of a driver has taken up to twelve times as long as the build. */
    PATIENCE_SECONDS = 60,
    PATIENCE_BUILDS = 30
};

/* Runs the tool to its end, and frees the variables. */
static enum process_end run_tool(const char *const *arguments, struct buf *variables, int channel)
{
    struct process process;
    const bool started = spawn_tool(&process, arguments, variables, channel);
    buf_free(variables);
    return started ? process_wait(&process) : PROCESS_FAILED;
}

/* A process that goes on in the background also pushes what it has stored. */
static bool detach_tool(const char *const *arguments, const struct cache *cache,
                        const struct vendor *vendor, int channel)
{
    struct buf variables = {0};
    spawn_write_variables(&variables, cache);
    spawn_write_drivers_variables(&variables, vendor, VARIABLES_TO_PASS);
    if (remote_takes_pushes(cache))
        spawn_write_remote_variables(&variables, cache);
    return run_tool(arguments, &variables, channel) == PROCESS_SUCCEEDED;
}

enum worker_state worker_wake(const char *tool, const struct cache *cache,
                              const struct vendor *vendor)
{
    const int fd = jobs_open_lock(cache->dir);
    const enum lock_state state = lock_peek(fd, JOBS_WORKER_LOCK);
    file_close(fd);
    /* Without locks, every miss would start a worker of its own. */
    if (state != LOCK_FREE)
        return state == LOCK_TAKEN ? WORKER_RUNS : WORKER_FAILED;
    if (process_limit_near())
        return WORKER_HAS_NO_ROOM;
    if (process_adopts_orphans())
        return WORKER_WOULD_STAY;

    const char *const arguments[] = {tool, WORK_COMMAND, cache->dir, NULL};
    return detach_tool(arguments, cache, vendor, -1) ? WORKER_RUNS : WORKER_FAILED;
}

bool worker_look_ahead(const char *tool, const struct cache *cache, const struct vendor *vendor,
                       struct digest key, int file)
{
    const struct digest_text hex = digest_hex(key);
    const char *const arguments[] = {tool, WORK_COMMAND, cache->dir, hex.text,
                                     "0",  WORK_AHEAD,   NULL};
    return detach_tool(arguments, cache, vendor, file);
}

enum process_end worker_run_job(const char *tool, const struct cache *cache,
                                const struct vendor *vendor, struct awaited_job job)
{
    const struct digest_text key = digest_hex(job.key);
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRIu64,
             PATIENCE_SECONDS + PATIENCE_BUILDS * job.compile_ns / NS_PER_SECOND);
    struct buf variables = {0};
    spawn_write_variables(&variables, cache);
    spawn_write_drivers_variables(&variables, vendor, VARIABLES_TO_PASS);
    const char *manner = job.file >= 0 ? WORK_STDIN : job.is_early ? WORK_EARLY : NULL;
    const char *const arguments[] = {tool,    WORK_COMMAND, cache->dir, key.text,
                                     seconds, manner,       NULL};
    return run_tool(arguments, &variables, job.file);
}
