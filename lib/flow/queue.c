#include "flow/queue.h"

#include "base/record.h"
#include "flow/job_file.h"
#include "flow/look_up.h"
#include "jobs/queue.h"
#include "jobs/worker.h"
#include "os/process_room.h"
#include "os/self.h"
#include "remote/state.h"
#include "store/kernels.h"

/* What one request to the worker needs. */
struct asker {
    const struct build *build;
    const struct result *result;
    const char *dir;
    const char *tool; /* NULL if there is none */
    bool may_wake;    /* the tool may be started in the background */
    const char *job_path;
    struct arena arena;
};

static enum finish_mode mode_of(const struct build *build)
{
    return (enum finish_mode)build->cache->settings.value[SETTING_FINISH].number;
}

/* A job holds the source for as long as it waits, so the setting must allow that. */
static bool may_store_source(const struct build *build)
{
    return settings_on(&build->cache->settings, SETTING_KEEP_SOURCE);
}

static bool may_queue(const struct build *build)
{
    return PROCESSES_CAN_START && build->policy->leaves_work && build_makes_executable(build) &&
           build->cache->no_writing.reason == REASON_NONE &&
           build->uncached.reason == REASON_NONE && !build->cache->cache_only;
}

static bool has_tool(const struct build *build)
{
    struct arena arena = {0};
    const bool found = spawn_find_tool(&arena, build->cache) != NULL;
    arena_free(&arena);
    return found;
}

static void begin(struct asker *asker, const struct build *build, const struct result *result)
{
    *asker = (struct asker){.build = build, .result = result, .dir = build->cache->dir};
    asker->job_path = store_path(&asker->arena, asker->dir, result->key, ITEM_JOB);
    asker->tool = spawn_find_tool(&asker->arena, build->cache);
    asker->may_wake = asker->tool && mode_of(build) != FINISH_MANUAL;
}

static enum worker_state wake(const struct asker *asker)
{
    return worker_wake(asker->tool, asker->build->cache, build_vendor(asker->build));
}

static enum process_end await(const struct asker *asker, int file)
{
    return worker_run_job(
        asker->tool, asker->build->cache, build_vendor(asker->build),
        (struct awaited_job){asker->result->key, asker->result->product.compile_ns, .file = file});
}

/* Notes the launches, and this process as the owner. It returns false if the job is on hold. */
static bool add_notes(struct asker *asker, struct span launches)
{
    struct buf notes = {0};
    struct buf lines = {0};
    jobs_read_notes(asker->dir, asker->result->key, &notes);
    const char *owner = arena_printf(&asker->arena, NOTE_OWNER "%ld", process_id());
    const bool held = jobs_notes_hold(buf_span(&notes), NOTE_HELD);
    /* The id of a container's first process means another one outside, which never ends. */
    if (asker->may_wake && !held && process_id() != 1 && !jobs_notes_hold(buf_span(&notes), owner))
        buf_printf(&lines, "%s\n", owner);
    for (struct span launch; span_split(&launches, '\n', &launch);) {
        const char *line = arena_printf(&asker->arena, NOTE_LAUNCH "%.*s", SPAN_ARG(launch));
        if (!jobs_notes_hold(buf_span(&notes), line))
            buf_printf(&lines, "%s\n", line);
    }
    if (lines.size && !lines.failed && !asker->arena.failed)
        jobs_add_notes(asker->dir, asker->result->key, buf_span(&lines));
    buf_free(&notes);
    buf_free(&lines);
    return !held;
}

/* Reads why the key's file of that kind was written, or returns false if there is none. */
static bool read_reason(struct asker *asker, enum item_kind kind, struct cause *cause)
{
    const struct digest key = asker->result->key;
    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    const bool found = store_open(&entry, store_path(&asker->arena, asker->dir, key, kind), key,
                                  &record, &meta, NULL);
    if (found)
        because(cause, reason_named(meta.reason), "%s", meta.detail);
    entry_close(&entry);
    buf_free(&record);
    return found;
}

bool queue_takes_misses(const struct build *build)
{
    return may_queue(build) && build_vendor(build)->slow_binary;
}

bool queue_is_open(const struct build *build)
{
    if (!queue_takes_misses(build) || !may_store_source(build))
        return false;
    return mode_of(build) == FINISH_MANUAL ||
           (mode_of(build) == FINISH_BACKGROUND && !process_adopts_orphans() && has_tool(build));
}

bool queue_has_nobody(const struct build *build)
{
    return !queue_is_open(build) && !has_tool(build);
}

bool queue_can_hurry(const struct build *build)
{
    return mode_of(build) == FINISH_BACKGROUND;
}

static bool has_other_owner(const struct asker *asker)
{
    struct buf notes = {0};
    bool found = false;
    jobs_read_notes(asker->dir, asker->result->key, &notes);
    struct span rest = buf_span(&notes);
    for (uint64_t owner = 0; !found && jobs_next_owner(&rest, &owner);)
        found = owner != (uint64_t)process_id() && process_exists(owner);
    buf_free(&notes);
    return found;
}

bool queue_is_crowded(const struct build *build, const struct result *result, bool has_waited)
{
    struct asker asker;
    struct cause cause;
    begin(&asker, build, result);
    const bool is_crowded = read_reason(&asker, ITEM_JOB, &cause) &&
                            cause.reason != REASON_UPGRADE &&
                            (has_waited || has_other_owner(&asker));
    arena_free(&asker.arena);
    return is_crowded;
}

void queue_hurry(const struct build *build, const struct result *result)
{
    struct asker asker;
    begin(&asker, build, result);
    if (asker.tool && !process_limit_near())
        worker_run_job(asker.tool, build->cache, build_vendor(build),
                       (struct awaited_job){result->key, .file = -1, .is_early = true});
    arena_free(&asker.arena);
}

static void explain_limit(struct result *result, const char *limit)
{
    because(&result->cause, REASON_PENDING,
            "its entry is waiting for a worker (see 'clcc warm'), and none is started this near %s",
            limit ? limit : "a limit on processes");
}

/* Returns false if no worker will ever do the job. `limit` names a limit on processes that is known
 * to be near, or is NULL. */
static bool leave_job(struct asker *asker, struct result *result, const char *limit)
{
    struct cause first;
    add_notes(asker, span_of(""));
    /* The first job stays: its log and time are those of a cold build. */
    const bool waiting = read_reason(asker, ITEM_JOB, &first) && first.reason != REASON_UPGRADE;
    if (!waiting && !job_file_store_miss(asker->build, result))
        return false;
    const enum worker_state state = limit             ? WORKER_HAS_NO_ROOM
                                    : asker->may_wake ? wake(asker)
                                                      : WORKER_RUNS;
    if (state == WORKER_FAILED) {
        store_remove(asker->job_path, NULL);
        return false;
    }
    if (reason_blames_remote(result->cause.reason))
        return true;
    if (state == WORKER_HAS_NO_ROOM)
        explain_limit(result, limit ? limit : process_limit_near());
    else if (waiting)
        because(&result->cause, REASON_PENDING,
                "its entry is waiting for a worker (see 'clcc warm')");
    return true;
}

static enum handing give_up(struct result *result, const char *why)
{
    result_uncached(
        result,
        cause_of(REASON_JOB_DROPPED,
                 "the binary is not taken, since that failed in another process: %.900s", why));
    return HANDED_NOWHERE;
}

/* Takes the binary from the entry that a child has just made. */
static bool read_binary(const struct build *build, struct result *result)
{
    struct result stored = {.device = result->device, .target = result->target, .key = result->key};
    const bool found = build_look_again(build, &stored);
    if (found) {
        const struct product before = result->product;
        result->product.binary = stored.product.binary;
        result->product.kernels = stored.product.kernels;
        result->product.finish_ns = stored.product.finish_ns;
        stored.product.binary = before.binary;
        stored.product.kernels = before.kernels;
    }
    result_free(&stored);
    return found;
}

static enum handing leave_to_child(struct asker *asker, struct result *result)
{
    const char *limit = process_limit_near();
    if (limit && may_store_source(asker->build) && leave_job(asker, result, limit))
        return HANDED_OVER;
    if (limit) {
        result_uncached(
            result,
            cause_of(REASON_LIMIT, "no process is started to take the binary this near %s", limit));
        return HANDED_NOWHERE;
    }

    const int file = job_file_in_memory(asker->build, result);
    if (file < 0)
        return HANDED_BACK;
    const enum process_end end = await(asker, file);
    file_close(file);
    if (end == PROCESS_KILLED)
        return give_up(result, "it was killed");
    return end == PROCESS_SUCCEEDED && read_binary(asker->build, result) ? HANDED_OVER
                                                                         : HANDED_BACK;
}

/* The application must not take a binary whose taking has crashed or stalled another process. */
static enum handing hand_back(struct asker *asker, struct result *result)
{
    const struct drop drop = jobs_last_drop(asker->dir, result->key);
    struct cause failure;
    if (drop.fatal)
        return give_up(result, drop.why.text);
    if (read_reason(asker, ITEM_FAILED, &failure) &&
        (failure.reason == REASON_CRASH || failure.reason == REASON_TIMEOUT))
        return give_up(result, failure.text);
    return HANDED_BACK;
}

bool binary_can_be_taken(struct result *result)
{
    const struct target *target = result->target;
    struct cause cause;
    if (!target->vendor->can_take_binary ||
        target->vendor->can_take_binary(buf_span(&result->product.kernels), target->driver_version,
                                        &cause))
        return true;
    result_uncached(result, cause);
    return false;
}

static enum handing hand_over(struct asker *asker, struct result *result)
{
    if (!binary_can_be_taken(result))
        return HANDED_NOWHERE;
    const struct drop drop = jobs_last_drop(asker->dir, result->key);
    if (drop.recent && drop.fatal)
        return give_up(result, drop.why.text);
    if (drop.recent && result->cause.reason == REASON_ABSENT)
        because(&result->cause, REASON_JOB_DROPPED,
                "the entry was made during the call, since a worker could not: %.900s",
                drop.why.text);
    if (!drop.recent && queue_is_open(asker->build) && leave_job(asker, result, NULL))
        return HANDED_OVER;
    const enum handing handing = asker->tool ? leave_to_child(asker, result) : HANDED_BACK;
    return handing == HANDED_BACK ? hand_back(asker, result) : handing;
}

enum handing queue_miss(struct build *build, struct result *result)
{
    struct asker asker;
    begin(&asker, build, result);
    const enum handing handing = hand_over(&asker, result);
    arena_free(&asker.arena);
    return handing;
}

void queue_keep_launches(const struct build *build, const struct result *result)
{
    static const char *const lists[] = {"variants", "launches"};
    struct buf launches = {0};
    struct cause unused;
    struct cursor cursor = {.rest = buf_span(&result->product.kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            struct span shapes = record_get(kernel, lists[i]);
            for (struct span shape; span_split(&shapes, ' ', &shape);)
                buf_printf(&launches, "%s %.*s\n", record_text(kernel, "name"), SPAN_ARG(shape));
        }
    }
    if (launches.size && !launches.failed && may_queue(build) &&
        cache_can_store(build->cache, &unused)) {
        struct asker asker;
        begin(&asker, build, result);
        add_notes(&asker, buf_span(&launches));
        arena_free(&asker.arena);
    }
    buf_free(&launches);
}

void queue_push(const struct build *build, const struct result *result)
{
    /* A caller that leaves no work behind empties the push queue itself. */
    if (!remote_queue_push(build->cache, result->key) || !build->policy->leaves_work)
        return;
    struct asker asker;
    begin(&asker, build, result);
    if (asker.may_wake)
        wake(&asker);
    arena_free(&asker.arena);
}

/* Has the worker do a job that has just been stored. */
static void see_to_upgrade(const struct asker *asker, bool may_wait)
{
    const struct build *build = asker->build;
    if (!asker->may_wake)
        return;
    if (mode_of(build) == FINISH_INLINE) {
        if (!process_limit_near())
            await(asker, -1);
        return;
    }
    /* Descriptions save no time later, so nobody waits for them. */
    if (wake(asker) == WORKER_WOULD_STAY && may_wait && !build_vendor(build)->makes_kernels_slowly)
        await(asker, -1);
}

static void ask_for_upgrade(const struct build *build, const struct result *result,
                            struct span launches)
{
    struct asker asker;
    struct cause unused;
    begin(&asker, build, result);
    if ((asker.tool || mode_of(build) != FINISH_INLINE) && !result->search.in_memory &&
        !jobs_last_drop(asker.dir, result->key).recent && cache_can_store(build->cache, &unused) &&
        add_notes(&asker, launches) &&
        (file_exists(asker.job_path) || job_file_store_upgrade(build, result))) {
        see_to_upgrade(&asker, launches.size == 0);
        queue_push(build, result);
    }
    arena_free(&asker.arena);
}

static bool has_room(struct span kernel)
{
    return !kernel_is_full(kernel);
}

/* Whether earlier runs have left launches behind. They may be in a job for which no worker could be
 * started, or in the driver's own cache. The library sees no launches, and the layer can miss some.
 */
static bool launches_are_left(const struct build *build, const struct result *result)
{
    struct arena arena = {0};
    const bool has_job = file_exists(store_path(&arena, build->cache->dir, result->key, ITEM_JOB));
    arena_free(&arena);
    return has_job ||
           result->target->vendor->variants->are_in_own_cache(
               buf_span(&result->product.binary), buf_span(&result->product.kernels), has_room);
}

void queue_unfinished(const struct build *build, const struct result *result)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    if (!may_queue(build) || !outcome_is_cached(result->outcome) ||
        (hit && mode_of(build) == FINISH_INLINE))
        return;
    if (build_is_unfinished(build, result) ||
        (hit && queue_wants_launches(build) && launches_are_left(build, result)))
        ask_for_upgrade(build, result, span_of(""));
}

bool queue_wants_launches(const struct build *build)
{
    VEC_EACH(result, &build->results)
        if (result_is_portable(*result))
            return false;
    return may_queue(build) && build_vendor(build)->variants && mode_of(build) != FINISH_INLINE;
}

void queue_launches(const struct build *build, const struct result *result, struct span launches)
{
    if (launches.size)
        ask_for_upgrade(build, result, launches);
}
