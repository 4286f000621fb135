#include "queue/marks.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/map.h"
#include "build/remote.h"
#include "print.h"
#include "remote/remote.h"
#include "store/jobs.h"
#include "tool.h"

enum {
    POLL_MS = 10,
    PATIENCE_SECONDS = 600
};

struct due {
    struct arena arena;
    VEC(struct digest) keys;
};

/* The remote has failed this process. */
static bool gave_up;

/* The marks that this process could not delete. */
static struct map stuck;

static bool has_file(struct arena *arena, struct digest key, enum item_kind kind)
{
    return access(store_path(arena, tool_cache_dir(), key, kind), F_OK) == 0;
}

static void unmark(struct digest key)
{
    if (!store_remove(store_path(&tool.arena, tool_cache_dir(), key, ITEM_MARK), NULL))
        need_memory(map_put(&stuck, &tool.arena, digest_span(&key), &stuck));
}

static bool consider(const struct item *item, void *data)
{
    struct due *due = data;
    if (item->kind != ITEM_MARK || has_file(&due->arena, item->key, ITEM_JOB) ||
        map_get(&stuck, digest_span(&item->key)))
        return true;
    if (!has_file(&due->arena, item->key, ITEM_ENTRY))
        unmark(item->key);
    else if (remote_mark_is_ours(tool_cache(), item->path))
        need_memory(VEC_PUSH(&due->arena, &due->keys, item->key));
    return true;
}

static bool find_due(struct due *due)
{
    due->keys.count = 0;
    return remote_takes_pushes(tool_cache()) && !gave_up &&
           store_walk_jobs(tool_cache_dir(), consider, due, NULL) && due->keys.count > 0;
}

bool marks_are_due(void)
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
        unmark(report->key);
}

void marks_push(void)
{
    struct due due = {0};
    struct cause pause;
    if (!marks_are_due())
        return;
    const int lock = jobs_open_lock(tool_cache_dir());
    const uint64_t start_ns = clock_ns();
    while (lock_try(lock, JOBS_PUSH_LOCK) == LOCK_TAKEN &&
           clock_ns() - start_ns < PATIENCE_SECONDS * NS_PER_SECOND)
        usleep(POLL_MS * 1000);
    if (remote_is_paused(tool_cache(), &pause))
        give_up(pause.text);
    if (find_due(&due))
        remote_push(
            &(struct remote_task){due.keys.at, due.keys.count, .report = report, .data = &due});
    if (lock >= 0)
        close(lock);
    arena_free(&due.arena);
}
