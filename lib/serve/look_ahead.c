#include "serve/look_ahead.h"

#include <stdatomic.h>

#include "flow/describe.h"
#include "jobs/queue.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/self.h"
#include "serve/jobs.h"
#include "store/store.h"

enum phase {
    PHASE_UNTRIED,
    PHASE_ALONE,
    PHASE_FOLLOWING
};

static _Atomic(enum phase) phase;
static _Atomic(int64_t) affordable_ns;

/* These are written once, before the phase becomes PHASE_FOLLOWING. */
static struct digest followed_key;
static struct digest followed_target;

static bool is_allowed(const struct build *build)
{
    const struct settings *settings = &build->cache->settings;
    return !build->cache->cache_only && build->cache->no_writing.reason == REASON_NONE &&
           settings_on(settings, SETTING_LOOK_AHEAD) &&
           settings->value[SETTING_FINISH].number == FINISH_BACKGROUND;
}

static bool may_have_recipes(const struct cache *cache, const struct meta *meta)
{
    return cache->locations.count > 1 ||
           target_list_has_other(cache->dir, meta->application, meta->target);
}

/* The look-ahead deletes its notes when it ends. */
static bool add_note(const struct cache *cache, const char *line, struct arena *arena)
{
    const char *path = store_path(arena, cache->dir, followed_key, ITEM_NOTES);
    return !arena->failed && file_exists(path) && file_append(path, span_of(line)) > 0;
}

static bool start_or_join(const struct build *build, const struct result *result,
                          struct arena *arena)
{
    const struct cache *cache = build->cache;
    const struct meta meta = describe_meta(build, result, arena);
    struct cause unused;
    if (!may_have_recipes(cache, &meta) || cpu_usable_count() < 2 ||
        !cache_can_store(cache, &unused))
        return false;
    followed_key = digest_of(span_of(arena_printf(arena, "%s %s", meta.target, meta.application)));
    followed_target = result->target->digest;
    const int lock = jobs_open_lock(cache->dir);
    const enum lock_state state = lock_peek(lock, jobs_lock_byte(followed_key));
    file_close(lock);
    return (state == LOCK_TAKEN ||
            (state == LOCK_FREE && job_start_look_ahead(build, result, followed_key))) &&
           add_note(cache, arena_printf(arena, NOTE_OWNER "%ld\n", process_id()), arena);
}

/* The look-ahead holds the lock of a program's job while it compiles that program. */
static void await_program(struct build *build, struct result *result)
{
    const uint64_t start_ns = clock_ns();
    const int64_t patience_ns = atomic_load(&affordable_ns) / 2;
    const int lock = jobs_open_lock(build->cache->dir);
    while (lock_peek(lock, jobs_lock_byte(result->key)) == LOCK_TAKEN &&
           (int64_t)(clock_ns() - start_ns) < patience_ns &&
           clock_ns() - start_ns < build_patience(build))
        clock_sleep(NS_PER_MS);
    file_close(lock);
    build->waited_ns += clock_ns() - start_ns;
    atomic_fetch_sub(&affordable_ns, (int64_t)(clock_ns() - start_ns));
    build_find_again(build, result);
}

static void follow_result(struct build *build, struct result *result, struct arena *arena)
{
    const bool is_miss = result->outcome == OUTCOME_MISS;
    enum phase untried = PHASE_UNTRIED;
    if (is_miss && atomic_compare_exchange_strong(&phase, &untried, PHASE_ALONE) &&
        start_or_join(build, result, arena))
        atomic_store(&phase, PHASE_FOLLOWING);
    if (atomic_load(&phase) != PHASE_FOLLOWING ||
        !digest_equal(result->target->digest, followed_target))
        return;
    const char *line =
        arena_printf(arena, "%s%s\n", is_miss ? NOTE_MISS : NOTE_HIT, digest_hex(result->key).text);
    if (!add_note(build->cache, line, arena))
        return;
    if (is_miss && result->cause.reason != REASON_REFUSED)
        await_program(build, result);
    if (result->outcome == OUTCOME_HIT)
        atomic_fetch_add(&affordable_ns, (int64_t)result->product.compile_ns / 2);
}

void look_ahead_follow(struct build *build)
{
    if (!is_allowed(build))
        return;
    struct arena arena = {0};
    VEC_EACH(result, &build->results)
        if (outcome_is_cached((*result)->outcome) && !result_is_portable(*result))
            follow_result(build, *result, &arena);
    arena_free(&arena);
}
