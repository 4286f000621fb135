#include "serve/route.h"

#include "jobs/queue.h"
#include "jobs/spawn.h"
#include "os/allowance.h"
#include "os/lock.h"

bool route_has_jobs(const struct build *build)
{
    return PROCESSES_CAN_START && build->plan->is_executable &&
           build->cache->no_writing.reason == REASON_NONE &&
           build->uncached.reason == REASON_NONE && !build->cache->cache_only;
}

bool route_has_tool(const struct build *build)
{
    struct arena arena = {0};
    const bool found = spawn_find_tool(&arena, build->cache) != NULL;
    arena_free(&arena);
    return found;
}

/* Without locks, every miss would start a worker of its own. */
static bool has_locks(const struct build *build)
{
    const int fd = jobs_open_lock(build->cache->dir);
    const bool works = lock_peek(fd, JOBS_WORKER_LOCK) != LOCK_BROKEN;
    file_close(fd);
    return works;
}

/* A crash of `clcc build` counts like that of a job, though it keeps no job from being tried. */
static struct drop last_trouble(const struct build *build, struct digest key)
{
    struct drop drop = jobs_last_drop(build->cache->dir, key);
    struct arena arena = {0};
    struct entry entry = {0};
    struct buf record = {0};
    struct meta meta;
    if (drop.kind == DROP_NONE &&
        store_open(&entry, store_path(&arena, build->cache->dir, key, ITEM_FAILED), key, &record,
                   &meta, NULL) &&
        (reason_named(meta.reason) == REASON_CRASH ||
         reason_named(meta.reason) == REASON_TIMEOUT)) {
        drop.kind = DROP_HARMFUL;
        fail(&drop.why, FAULT_INVALID, "%s", meta.detail);
    }
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return drop;
}

static struct drop worst_trouble(const struct build *build)
{
    struct drop worst = {0};
    VEC_EACH(result, &build->results) {
        const struct drop drop = (*result)->outcome == OUTCOME_MISS
                                     ? last_trouble(build, (*result)->key)
                                     : (struct drop){0};
        if (drop.kind > worst.kind || (drop.kind == worst.kind && drop.recent))
            worst = drop;
    }
    return worst;
}

static struct route queue(enum job_time time, struct cause cause)
{
    return (struct route){ROUTE_QUEUE, time, .cause = cause};
}

static struct route leave_uncached(struct cause cause)
{
    return (struct route){ROUTE_UNCACHED, .cause = cause};
}

/* The application never tries what has crashed or stalled another process. */
static struct route avoid_harm(const struct drop *drop)
{
    return leave_uncached(cause_of(
        REASON_JOB_DROPPED, "the binary is not taken, since that failed in another process: %.900s",
        drop->why.text));
}

static struct route near_limit(const char *limit, bool may_store_job)
{
    if (!may_store_job)
        return leave_uncached(
            cause_of(REASON_LIMIT, "no process is started to take the binary this near %s", limit));
    return queue(JOB_WHEN_ASKED,
                 cause_of(REASON_PENDING,
                          "its entry is waiting for a worker (see 'clcc warm'), and "
                          "none is started this near %s",
                          limit));
}

struct route route_choose(const struct build *build, enum worker_record worker)
{
    struct cause cause = {0};
    bool has_miss = false;
    VEC_EACH(result, &build->results)
        has_miss |= (*result)->outcome == OUTCOME_MISS;
    if (has_miss && !cache_can_store(build->cache, &cause))
        return leave_uncached(cause);
    if (!has_miss || !route_has_jobs(build) || !build->plan->vendor->binary.is_slow_to_take)
        return (struct route){.kind = ROUTE_TAKE_HERE};

    const struct drop drop = worst_trouble(build);
    if (drop.kind == DROP_HARMFUL && drop.recent)
        return avoid_harm(&drop);
    if (drop.recent)
        because(&cause, REASON_JOB_DROPPED,
                "the entry was made during the call, since a worker could not: %.900s",
                drop.why.text);

    /* A job holds the source for as long as it waits. */
    const bool may_store_job =
        settings_on(&build->cache->settings, SETTING_KEEP_SOURCE) && worker == WORKER_UNTRIED;
    const bool may_wait_for_later = may_store_job && !drop.recent;
    const enum finish_mode mode = route_finish_mode(build);
    if (mode == FINISH_MANUAL && may_wait_for_later)
        return queue(JOB_WHEN_ASKED, cause);
    const bool has_tool = worker == WORKER_UNTRIED && route_has_tool(build);
    if (has_tool) {
        const char *limit = process_limit_near();
        if (limit)
            return near_limit(limit, may_store_job);
        if (mode == FINISH_BACKGROUND && may_wait_for_later && !process_adopts_orphans() &&
            has_locks(build))
            return queue(JOB_IN_BACKGROUND, cause);
        if (build->cache->settings.value[SETTING_LOCK_WAIT].number)
            return queue(JOB_DURING_CALL, cause);
    }
    return drop.kind == DROP_HARMFUL
               ? avoid_harm(&drop)
               : (struct route){ROUTE_TAKE_HERE, .cause = cause, .lacks_tool = !has_tool};
}

bool route_can_detach(const struct build *build)
{
    return route_finish_mode(build) != FINISH_MANUAL && route_has_tool(build) &&
           !process_limit_near() && !process_adopts_orphans() && has_locks(build);
}

enum job_time route_finishing_time(const struct build *build)
{
    const enum finish_mode mode = route_finish_mode(build);
    if (mode == FINISH_MANUAL || !route_has_tool(build) || process_limit_near())
        return JOB_WHEN_ASKED;
    if (mode == FINISH_INLINE)
        return JOB_DURING_CALL;
    if (!process_adopts_orphans())
        return has_locks(build) ? JOB_IN_BACKGROUND : JOB_WHEN_ASKED;
    /* Descriptions save no time later, so nobody waits for them. */
    return build->plan->vendor->binary.makes_kernels_slowly ? JOB_WHEN_ASKED : JOB_DURING_CALL;
}
