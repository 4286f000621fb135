#include "flow/queue.h"

#include "base/record.h"
#include "flow/job_file.h"
#include "flow/look_up.h"
#include "jobs/queue.h"
#include "jobs/worker.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/self.h"
#include "remote/state.h"
#include "store/kernels.h"

enum {
    /* A worker that is killed as it starts is of no use, however short `lock_wait` is. */
    START_SECONDS = 2
};

static bool has_job(const struct build *build, const struct result *result)
{
    struct arena arena = {0};
    const bool found = file_exists(store_path(&arena, build->cache->dir, result->key, ITEM_JOB));
    arena_free(&arena);
    return found;
}

static void remove_job(const struct build *build, const struct result *result)
{
    struct arena arena = {0};
    store_remove(store_path(&arena, build->cache->dir, result->key, ITEM_JOB), NULL);
    arena_free(&arena);
}

uint64_t queue_patience_to_start(const struct build *build)
{
    const uint64_t patience_ns = build_patience(build);
    return patience_ns > START_SECONDS * NS_PER_SECOND ? patience_ns
                                                       : START_SECONDS * NS_PER_SECOND;
}

/* Starts the background worker, unless it is running. Returns false if the tool has failed. */
static bool wake(const struct build *build)
{
    const int fd = jobs_open_lock(build->cache->dir);
    const enum lock_state state = lock_peek(fd, JOBS_WORKER_LOCK);
    file_close(fd);
    if (state != LOCK_FREE)
        return state == LOCK_TAKEN;
    const struct work_order order = {WORK_ALL, .patience_ns = queue_patience_to_start(build)};
    return worker_start(build->cache, build_vendor(build), order) != PROCESS_FAILED;
}

static enum process_end await(struct build *build, struct work_order order)
{
    const uint64_t start_ns = clock_ns();
    const enum process_end end = worker_start(build->cache, build_vendor(build), order);
    build->waited_ns += clock_ns() - start_ns;
    return end;
}

/* A job that has had all of `lock_wait` in vain would cost every later run the same. */
static void do_during_call(struct build *build, const struct result *result,
                           enum work_manner manner, int file)
{
    const uint64_t patience_ns = build_patience(build);
    const enum process_end end =
        patience_ns ? await(build, (struct work_order){manner, result->key, file, patience_ns})
                    : PROCESS_LATE;
    const bool had_its_chance =
        patience_ns > build->cache->settings.value[SETTING_LOCK_WAIT].number / 2;
    if (end == PROCESS_KILLED || (end == PROCESS_LATE && had_its_chance)) {
        job_file_drop(build, result,
                      end == PROCESS_LATE ? "it took longer than lock_wait" : "it was killed");
        remove_job(build, result);
    }
}

static void add_line(struct buf *lines, struct span notes, const char *line)
{
    if (!jobs_notes_hold(notes, line))
        buf_printf(lines, "%s\n", line);
}

/* Notes the launches, and who is waiting for the job. It returns false if the job is on hold. */
static bool add_notes(const struct build *build, const struct result *result, struct span launches)
{
    struct arena arena = {0};
    struct buf notes = {0};
    struct buf lines = {0};
    uint64_t run = 0;
    jobs_read_notes(build->cache->dir, result->key, &notes);
    const struct span known = buf_span(&notes);
    const bool held = jobs_notes_hold(known, NOTE_HELD);
    /* The id of a container's first process means another one outside, which never ends. */
    if (route_finish_mode(build) != FINISH_MANUAL && !held && process_id() != 1)
        add_line(&lines, known, arena_printf(&arena, NOTE_OWNER "%ld", process_id()));
    if (parse_number(span_of(variable_get(WAITING_RUN_VARIABLE)), &run))
        add_line(&lines, known, arena_printf(&arena, NOTE_RUN "%llu", (unsigned long long)run));
    for (struct span launch; span_split(&launches, '\n', &launch);)
        add_line(&lines, known, arena_printf(&arena, NOTE_LAUNCH "%.*s", SPAN_ARG(launch)));
    if (lines.size && !lines.failed && !arena.failed)
        jobs_add_notes(build->cache->dir, result->key, buf_span(&lines));
    buf_free(&notes);
    buf_free(&lines);
    arena_free(&arena);
    return !held;
}

bool queue_has_job_of_peer(const struct build *build, const struct result *result, bool has_waited)
{
    struct buf notes = {0};
    bool found = has_waited;
    jobs_read_notes(build->cache->dir, result->key, &notes);
    struct span rest = buf_span(&notes);
    for (uint64_t owner = 0; !found && jobs_next_owner(&rest, &owner);)
        found = owner != (uint64_t)process_id() && process_exists(owner);
    buf_free(&notes);
    return found && jobs_peek(build->cache->dir, result->key).kind == JOB_MISS;
}

void queue_do_early(struct build *build, const struct result *result, uint64_t patience_ns)
{
    await(build, (struct work_order){WORK_EARLY, result->key, .patience_ns = patience_ns});
}

static bool leave_job(const struct build *build, struct result *result, enum job_time time)
{
    add_notes(build, result, span_of(""));
    /* The first job stays: its log and time are those of a cold build. */
    const bool is_waiting = jobs_peek(build->cache->dir, result->key).kind == JOB_MISS;
    if (!is_waiting && !job_file_store_miss(build, result))
        return false;
    if (time == JOB_IN_BACKGROUND && !wake(build)) {
        remove_job(build, result);
        return false;
    }
    if (is_waiting && result->cause.reason != REASON_PENDING &&
        !reason_blames_remote(result->cause.reason))
        because(&result->cause, REASON_PENDING,
                "its entry is waiting for a worker (see 'clcc warm')");
    return true;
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

bool queue_miss(struct build *build, struct result *result, enum job_time time)
{
    if (time != JOB_DURING_CALL)
        return leave_job(build, result, time);
    const int file = job_file_in_memory(build, result);
    if (file < 0)
        return false;
    do_during_call(build, result, WORK_GIVEN, file);
    file_close(file);
    if (read_binary(build, result))
        return true;
    if (build_patience(build) > 0)
        return false;
    result_uncached(result,
                    cause_of(REASON_JOB_DROPPED, "its binary was not taken within lock_wait"));
    return true;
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
    if (launches.size && !launches.failed && route_has_jobs(build) &&
        cache_can_store(build->cache, &unused))
        add_notes(build, result, buf_span(&launches));
    buf_free(&launches);
}

void queue_push(const struct build *build, const struct result *result)
{
    /* A caller that leaves no work behind empties the push queue itself. */
    if (remote_queue_push(build->cache, result->key) && build->policy->leaves_work &&
        route_can_detach(build))
        wake(build);
}

/* Returns false if no job is waiting afterwards. */
static bool leave_finishing_job(const struct build *build, const struct result *result,
                                struct span launches)
{
    struct cause unused;
    return !result->search.in_memory && !jobs_last_drop(build->cache->dir, result->key).recent &&
           cache_can_store(build->cache, &unused) && add_notes(build, result, launches) &&
           (has_job(build, result) || job_file_store_upgrade(build, result));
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
    return has_job(build, result) ||
           result->target->vendor->variants->are_in_own_cache(
               buf_span(&result->product.binary), buf_span(&result->product.kernels), has_room);
}

void queue_unfinished(struct build *build, const struct result *result)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    if (!route_has_jobs(build) || !outcome_is_cached(result->outcome) ||
        (hit && route_finish_mode(build) == FINISH_INLINE))
        return;
    if (!(build_is_unfinished(build, result) ||
          (hit && queue_wants_launches(build) && launches_are_left(build, result))) ||
        !leave_finishing_job(build, result, span_of("")))
        return;
    const enum job_time time = route_finishing_time(build);
    if (time == JOB_IN_BACKGROUND)
        wake(build);
    else if (time == JOB_DURING_CALL)
        do_during_call(build, result, WORK_QUEUED, -1);
    queue_push(build, result);
}

bool queue_wants_launches(const struct build *build)
{
    VEC_EACH(result, &build->results)
        if (result_is_portable(*result))
            return false;
    return route_has_jobs(build) && build_vendor(build)->variants &&
           route_finish_mode(build) != FINISH_INLINE;
}

void queue_launches(const struct build *build, const struct result *result, struct span launches)
{
    if (launches.size == 0 || !leave_finishing_job(build, result, launches))
        return;
    if (route_can_detach(build))
        wake(build);
    queue_push(build, result);
}
