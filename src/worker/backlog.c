#include "worker/backlog.h"

#include <stdlib.h>

#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/lock.h"

enum {
    MAX_BACKLOG = 256
};

static struct pending *add_pending(struct backlog *backlog, const struct item *item)
{
    struct pending *pending = tool_alloc(sizeof *pending);
    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    pending->key = item->key;
    if (store_open(&entry, item->path, item->key, &record, &meta, NULL)) {
        pending->compile_ns = meta.compile_ns;
        pending->created_ns = meta.created_ns;
    }
    entry_close(&entry);
    buf_free(&record);
    need_memory(map_put(&backlog->known, &tool.arena, digest_span(&item->key), pending));
    return pending;
}

static bool list_job(const struct item *item, void *data)
{
    struct backlog *backlog = data;
    if (item->kind != ITEM_JOB || (backlog->only && !digest_equal(item->key, *backlog->only)))
        return true;
    struct pending *pending = map_get(&backlog->known, digest_span(&item->key));
    if (!pending && !backlog->closed)
        pending = add_pending(backlog, item);
    if (pending && !pending->job && !pending->passed)
        TOOL_PUSH(&backlog->queued, pending);
    return true;
}

static const struct pending *pending_at(const void *place)
{
    return *(struct pending *const *)place;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int smallest_first(const void *a, const void *b)
{
    return compare(pending_at(a)->compile_ns, pending_at(b)->compile_ns);
}

static int largest_first(const void *a, const void *b)
{
    return compare(pending_at(b)->compile_ns, pending_at(a)->compile_ns);
}

static int newest_first(const void *a, const void *b)
{
    return compare(pending_at(b)->created_ns, pending_at(a)->created_ns);
}

static void sort(struct backlog *backlog, int (*order)(const void *, const void *))
{
    if (backlog->queued.count)
        qsort(backlog->queued.at, backlog->queued.count, sizeof(struct pending *), order);
}

void backlog_refresh(struct backlog *backlog)
{
    struct error error;
    backlog->queued.count = 0;
    if (!store_walk_jobs(tool_cache_dir(), list_job, backlog, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    sort(backlog, backlog->largest_first ? largest_first : smallest_first);
}

size_t backlog_trim(struct backlog *backlog, int lock)
{
    size_t discarded = 0;
    if (backlog->queued.count <= MAX_BACKLOG || lock_peek(lock, JOBS_KEEP_LOCK) == LOCK_TAKEN)
        return 0;
    sort(backlog, newest_first);
    for (size_t i = MAX_BACKLOG; i < backlog->queued.count; i++) {
        const struct digest key = backlog->queued.at[i]->key;
        struct job_state state;
        if (!job_glance(key, NULL, &state) || !state.has_owner || state.held ||
            lock_try(lock, jobs_lock_byte(key)) != LOCK_FREE)
            continue;
        job_remove(key);
        lock_release(lock, jobs_lock_byte(key));
        backlog->queued.at[i]->stored = backlog->queued.at[i]->visited = false;
        discarded++;
    }
    backlog_refresh(backlog);
    return discarded;
}
