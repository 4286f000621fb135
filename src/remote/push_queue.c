#include "remote/push_queue.h"

#include "base/map.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "jobs/queue.h"
#include "os/lock.h"
#include "remote/remote.h"
#include "remote/state.h"

struct due {
    struct arena arena;
    VEC(struct digest) keys;
};

/* Set once the remote has failed. This process then tries no further upload. */
static bool gave_up;

/* The keys that this process could not take off the queue. */
static struct map stuck;

static bool has_file(struct arena *arena, struct digest key, enum item_kind kind)
{
    return file_exists(store_path(arena, tool_cache_dir(), key, kind));
}

static void dequeue(struct digest key)
{
    if (!store_remove(store_path(&tool.arena, tool_cache_dir(), key, ITEM_PUSH), NULL))
        need_memory(map_put(&stuck, &tool.arena, digest_span(&key), &stuck));
}

static bool consider(const struct item *item, void *data)
{
    struct due *due = data;
    if (item->kind != ITEM_PUSH || has_file(&due->arena, item->key, ITEM_JOB) ||
        map_get(&stuck, digest_span(&item->key)))
        return true;
    if (!has_file(&due->arena, item->key, ITEM_ENTRY))
        dequeue(item->key);
    else if (remote_push_is_ours(tool_cache(), item->path))
        need_memory(VEC_PUSH(&due->arena, &due->keys, item->key));
    return true;
}

static bool find_due(struct due *due)
{
    due->keys.count = 0;
    if (!remote_takes_pushes(tool_cache()) || gave_up)
        return false;
    const bool walked = store_walk_jobs(tool_cache_dir(), consider, due, NULL);
    return walked && due->keys.count > 0;
}

bool push_queue_is_due(void)
{
    struct due due = {0};
    const bool found = find_due(&due);
    arena_free(&due.arena);
    return found;
}

static void give_up(const char *why)
{
    if (!gave_up)
        complain("warning: entries are left to be pushed later: %s", why);
    gave_up = true;
}

static void report(const struct remote_report *report, void *data)
{
    struct due *due = data;
    if (report->outcome == REMOTE_REFUSED)
        complain("warning: %s was not pushed: %s", format_key(report->key), report->detail);
    if (report->outcome == REMOTE_FAILED)
        give_up(report->detail);
    else if (!has_file(&due->arena, report->key, ITEM_JOB))
        dequeue(report->key);
}

void push_queue_run(void)
{
    struct due due = {0};
    struct cause pause;
    if (!push_queue_is_due())
        return;
    const int lock = jobs_open_lock(tool_cache_dir());
    lock_await(lock, JOBS_PUSH_LOCK, tool_cache()->settings.value[SETTING_LOCK_WAIT].number);
    if (remote_is_paused(tool_cache(), &pause))
        give_up(pause.text);
    if (find_due(&due))
        remote_push(
            &(struct remote_batch){due.keys.at, due.keys.count, .report = report, .data = &due});
    file_close(lock);
    arena_free(&due.arena);
}
