#include "serve/jobs.h"

#include "base/record.h"
#include "flow/describe.h"
#include "flow/link.h"
#include "jobs/queue.h"
#include "jobs/spawn.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/self.h"
#include "remote/state.h"
#include "store/kernels.h"
#include "target/identity.h"

enum {
    /* A worker that is killed as it starts is of no use, however short `lock_wait` is. */
    START_SECONDS = 2
};

/* ---- A job's file ---- */

struct job_file {
    struct entry_content content;
    struct arena arena;
    struct buf meta;
    struct buf extras;
    struct buf settings;
    const char *driver; /* NULL for the target's */
};

/* Adds the sections that all jobs have, and returns false without memory. */
static bool complete(struct job_file *job, enum job_kind kind, const struct build *build,
                     const struct result *result)
{
    record_add_number(&job->settings, "kind", kind);
    record_add_text(&job->settings, "driver",
                    job->driver ? job->driver : result->target->driver_path);
    record_add_number(&job->settings, "has-options", build->plan->recipe.options != NULL);
    record_add_number(&job->settings, "replace", result->search.replace);
    spawn_write_variables(&job->settings, build->cache);
    spawn_write_drivers_variables(&job->settings, result->target->vendor, VARIABLES_TO_STORE);
    job->content.section[SECTION_JOB] = buf_span(&job->settings);
    job->content.section[SECTION_RECIPE] = buf_span(&job->extras);
    return !job->arena.failed && !job->meta.failed && !job->extras.failed && !job->settings.failed;
}

static void add_source(struct job_file *job, const struct build *build)
{
    job->content.section[SECTION_SOURCE] = build->plan->recipe.source;
    recipe_write_extras(&job->extras, &build->plan->recipe);
}

static void job_file_free(struct job_file *job)
{
    arena_free(&job->arena);
    buf_free(&job->meta);
    buf_free(&job->extras);
    buf_free(&job->settings);
}

static bool describe_miss(struct job_file *job, const struct build *build,
                          const struct result *result)
{
    job->content = describe_entry(build, result, &job->arena);
    add_source(job, build);
    return link_write_inputs(&job->extras, build, result) && complete(job, JOB_MISS, build, result);
}

static bool job_file_store_miss(const struct build *build, const struct result *result)
{
    struct job_file job = {0};
    const bool stored = describe_miss(&job, build, result) &&
                        cache_put(build->cache, &job.content, ITEM_JOB, PUBLISH_REPLACE, NULL);
    job_file_free(&job);
    return stored;
}

/* Leaves the record of a job that has harmed the process which did it. */
static void job_file_drop(const struct build *build, const struct result *result, const char *why)
{
    struct job_file job = {0};
    job.content = describe_entry(build, result, &job.arena);
    job.content.section[SECTION_BINARY] = span_of("");
    if (!job.arena.failed)
        jobs_drop(build->cache, &job.content, DROP_HARMFUL, why);
    job_file_free(&job);
}

static int put_in_memory(const struct job_file *job)
{
    struct buf bytes = {0};
    const int fd = entry_encode(&job->content, COMPRESS_NOTHING, &bytes, NULL)
                       ? file_in_memory(buf_span(&bytes))
                       : -1;
    buf_free(&bytes);
    return fd;
}

static int job_file_in_memory(const struct build *build, const struct result *result)
{
    struct job_file job = {0};
    const int fd = describe_miss(&job, build, result) ? put_in_memory(&job) : -1;
    job_file_free(&job);
    return fd;
}

static int job_file_for_look_ahead(const struct build *build, const struct result *result,
                                   struct digest key)
{
    struct job_file job = {.content = {.key = key}};
    cl_platform_id platform = query_device_platform(result->device);
    job.driver = platform ? identity_driver_path(&job.arena, platform) : "";
    if (!(query_device_number(result->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
        record_add_number(&job.settings, "device-memory",
                          query_device_number(result->device, CL_DEVICE_GLOBAL_MEM_SIZE));
    const struct meta meta = describe_meta(build, result, &job.arena);
    meta_encode(&meta, &job.meta);
    job.content.section[SECTION_META] = buf_span(&job.meta);
    job.content.section[SECTION_TARGET] = buf_span(&result->target->fields);
    const int fd =
        *job.driver && complete(&job, JOB_NONE, build, result) ? put_in_memory(&job) : -1;
    job_file_free(&job);
    return fd;
}

/* Stores a job that finishes the entry, unless the key has a job already. */
static bool job_file_store_upgrade(const struct build *build, const struct result *result)
{
    struct job_file job = {.content = {.key = result->key}};
    struct meta meta = describe_meta(build, result, &job.arena);
    meta.reason = reason_name(REASON_UPGRADE);
    meta.detail = "the entry is not finished";
    meta_encode(&meta, &job.meta);
    job.content.section[SECTION_META] = buf_span(&job.meta);
    /* The source is needed for variants that the driver's cache turns out not to have. */
    if (result->target->vendor->binary.variants &&
        settings_on(&build->cache->settings, SETTING_KEEP_SOURCE))
        add_source(&job, build);
    const bool stored = complete(&job, JOB_FINISH, build, result) &&
                        cache_put(build->cache, &job.content, ITEM_JOB, PUBLISH_IF_ABSENT, NULL);
    job_file_free(&job);
    return stored;
}

/* ---- Leaving jobs, and having them done ---- */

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

/* How long an application waits for the tool to start and detach. */
static uint64_t patience_to_start(const struct build *build)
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
    const struct work_order order = {WORK_ALL, .patience_ns = patience_to_start(build)};
    return worker_start(build->cache, build->plan->vendor, order) != PROCESS_FAILED;
}

static enum process_end await(struct build *build, struct work_order order)
{
    const uint64_t start_ns = clock_ns();
    const enum process_end end = worker_start(build->cache, build->plan->vendor, order);
    build->waited_ns += clock_ns() - start_ns;
    return end;
}

/* A job that has had all of `lock_wait` in vain would cost every later run the same. It returns
 * false if the tool has failed. */
static bool do_during_call(struct build *build, const struct result *result,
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
    return end != PROCESS_FAILED;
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

bool job_is_of_peer(const struct build *build, const struct result *result, bool has_waited)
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

void job_do_early(struct build *build, const struct result *result, uint64_t patience_ns)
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
    struct product stored = {0};
    const bool found = build_read_local(build, result->key, &stored);
    if (found) {
        const struct product before = result->product;
        result->product.binary = stored.binary;
        result->product.kernels = stored.kernels;
        result->product.finish_ns = stored.finish_ns;
        stored.binary = before.binary;
        stored.kernels = before.kernels;
    }
    product_free(&stored);
    return found;
}

bool job_for_miss(struct build *build, struct result *result, enum job_time time)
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

void job_inherit_launches(const struct build *build, struct result *result)
{
    static const char *const lists[] = {"variants", "launches"};
    struct buf launches = {0};
    struct cause unused;
    struct cursor cursor = {.rest = buf_span(&result->refused_kernels)};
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
    buf_free(&result->refused_kernels);
}

void job_for_push(const struct build *build, const struct result *result)
{
    if (remote_queue_push(build->cache, result->key) && route_can_detach(build))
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

static bool takes_more_variants(struct span kernel)
{
    return !kernel_is_full(kernel);
}

/* Whether earlier runs have left launches behind. They may be in a job for which no worker could be
 * started, or in the driver's own cache. The library sees no launches, and the layer can miss some.
 */
static bool launches_are_left(const struct build *build, const struct result *result)
{
    return has_job(build, result) || result->target->vendor->binary.variants->are_in_own_cache(
                                         buf_span(&result->product.binary),
                                         buf_span(&result->product.kernels), takes_more_variants);
}

void job_note_lack_of_tool(const struct build *build, struct result *result, const char *cost)
{
    struct arena arena = {0};
    const struct cause before = result->cause;
    because(&result->cause, before.reason, "%.400s%s%s: %s", before.text, *before.text ? "; " : "",
            spawn_explain_failure(&arena, build->cache), cost);
    arena_free(&arena);
}

bool job_for_unfinished(struct build *build, const struct result *result)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    if (!route_has_jobs(build) || !outcome_is_cached(result->outcome) ||
        (hit && route_finish_mode(build) == FINISH_INLINE))
        return true;
    if (!(build_is_unfinished(build, result) ||
          (hit && job_wants_launches(build) && launches_are_left(build, result))) ||
        !leave_finishing_job(build, result, span_of("")))
        return true;
    const enum job_time time = route_finishing_time(build);
    const bool has_tool = time == JOB_IN_BACKGROUND ? wake(build)
                          : time == JOB_DURING_CALL
                              ? do_during_call(build, result, WORK_QUEUED, -1)
                              : route_finish_mode(build) == FINISH_MANUAL || route_has_tool(build);
    job_for_push(build, result);
    /* Descriptions save no time later. */
    return has_tool || build->plan->vendor->binary.makes_kernels_slowly;
}

bool job_wants_launches(const struct build *build)
{
    VEC_EACH(result, &build->results)
        if (result_is_portable(*result))
            return false;
    return route_has_jobs(build) && build->plan->vendor->binary.variants &&
           route_finish_mode(build) != FINISH_INLINE;
}

void job_for_launches(const struct build *build, const struct result *result, struct span launches)
{
    if (launches.size == 0 || !leave_finishing_job(build, result, launches))
        return;
    if (route_can_detach(build))
        wake(build);
    job_for_push(build, result);
}

bool job_start_look_ahead(const struct build *build, const struct result *result, struct digest key)
{
    const int job = route_can_detach(build) ? job_file_for_look_ahead(build, result, key) : -1;
    const struct work_order order = {WORK_AHEAD, key, job, patience_to_start(build)};
    const bool runs =
        job >= 0 && worker_start(build->cache, result->target->vendor, order) == PROCESS_SUCCEEDED;
    file_close(job);
    return runs;
}
