/* Decides which job is done when, and by which process. */
#include "worker/worker.h"

#include <stdlib.h>

#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/process_room.h"
#include "os/tool/background.h"
#include "pool/room.h"
#include "remote/push_queue.h"
#include "worker/backlog.h"
#include "worker/ledger.h"

enum {
    TRIES = 3,
    /* While its application runs, a job waits START_SECONDS before it starts. After the last
     * launch, it waits PATIENCE_SECONDS for the driver to compile that launch. */
    START_SECONDS = 2,
    PATIENCE_SECONDS = 10,
    IDLE_SECONDS = 3, /* for which children are kept while jobs wait */
    LONG_SECONDS = 2, /* a background job that takes longer lets smaller ones run beside it */
    TIMEOUT_SECONDS = 1800,
    WORKER_EXIT_MS = 2000,
};

struct runner {
    const struct work_options *options;
    struct pool pool;
    struct backlog backlog;
    struct pending given; /* the job in the options' file */
    int lock;
    size_t running;
    size_t waiting;      /* the jobs that, at the last look, were not due or were another's */
    uint64_t changed_ns; /* when the runner last became busy or idle */
    struct ledger spent; /* since the ledger was last written */
    uint64_t counted_ns; /* the processor time that is not for this runner to count */
};

struct work_options work_defaults(void)
{
    return (struct work_options){.processes = cpu_usable_count(),
                                 .timeout_ns = TIMEOUT_SECONDS * NS_PER_SECOND};
}

static void report(const struct runner *runner, const struct pending *pending,
                   enum work_outcome outcome, const char *detail)
{
    const struct job *job = pending->job;
    if (runner->options->report)
        runner->options->report(&(struct work_report){outcome, job->key, &job->meta,
                                                      job->meta.device, detail,
                                                      job->pipeline.elapsed_ns},
                                runner->options->data);
}

static void let_go(struct runner *runner, struct pending *pending)
{
    job_close(pending->job);
    free(pending->job);
    pending->job = NULL;
    lock_release(runner->lock, jobs_lock_byte(pending->key));
}

static void forget(struct pending *pending)
{
    pending->failures = 0;
    pending->stored = pending->visited = false;
}

/* Returns false if the job is gone. One that is not in the cache is there until it has been done.
 */
static bool glance(const struct runner *runner, const struct pending *pending,
                   struct job_state *state)
{
    *state = (struct job_state){0};
    return runner->options->file || job_glance(pending->key, runner->options->run, state);
}

/* Beside its application, a job needs memory to spare. Otherwise it waits for that to end. */
static bool lacks_room(const struct runner *runner, const struct job *job)
{
    return runner->options->background && job->pipeline.is_guest &&
           runner->pool.children.count == 0 &&
           !room_for_guest(job->pipeline.backend->count_contexts);
}

static void start(struct runner *runner, struct pending *pending, bool is_guest)
{
    struct job *job = pending->job = calloc(1, sizeof *job);
    struct error error;
    if (!job)
        die(EXIT_ENVIRONMENT, "out of memory");
    const struct job_manner manner = {.final = pending->final,
                                      .stored = pending->stored,
                                      .has_failed = pending->failures > 0,
                                      .polite = runner->options->polite,
                                      .is_guest = is_guest,
                                      .path = runner->options->file};
    const bool opened = job_open(job, pending->key, manner, &error);
    if (opened && job->lacking) {
        report(runner, pending, WORK_SKIPPED, environment_explain_lacking(job->lacking));
        pending->passed = true;
        let_go(runner, pending);
        return;
    }
    if (opened && lacks_room(runner, job)) {
        pending->crowded_ns = clock_ns();
        let_go(runner, pending);
        return;
    }
    if (opened && !job_is_moot(job) && pipeline_has_work(&job->pipeline)) {
        job->pipeline.owner = pending;
        pipeline_start(&runner->pool, &job->pipeline);
        if (runner->running++ == 0)
            runner->changed_ns = clock_ns();
        return;
    }
    /* A damaged job is deleted, and the application will queue it again. A job that is too new is
     * left for the newer clcc that wrote it. */
    if (!runner->options->file && (opened || error.fault == FAULT_CORRUPT))
        job_remove(pending->key);
    else if (!opened && error.fault != FAULT_ABSENT)
        complain("%s", error.text);
    struct job_state state;
    pending->passed = (opened || error.fault != FAULT_ABSENT) && glance(runner, pending, &state);
    forget(pending);
    let_go(runner, pending);
}

/* A clock that has been set back must not hold a job up. */
static bool has_passed(uint64_t since_ns, uint64_t seconds)
{
    const uint64_t now = clock_wall_ns();
    return now - since_ns >= seconds * NS_PER_SECOND && since_ns - now >= NS_PER_SECOND;
}

/* The background worker leaves the machine to the application, and does one job at a time. But a
 * job that has run for long does not hold up those that are likely to take less. */
static bool has_room(const struct runner *runner, const struct pending *pending)
{
    const uint64_t running_ns = clock_ns() - runner->changed_ns;
    if (runner->running < runner->options->processes)
        return true;
    return runner->running < runner->pool.size && running_ns >= LONG_SECONDS * NS_PER_SECOND &&
           pending->compile_ns < running_ns && !process_limit_near();
}

static bool is_waiting(const struct runner *runner, const struct pending *pending,
                       struct job_state *state)
{
    return glance(runner, pending, state) && !(state->held && runner->options->polite);
}

/* Whether a job that is not its own run's is somebody else's to do. */
static bool is_anothers(const struct runner *runner, const struct pending *pending,
                        const struct job_state *state)
{
    return runner->options->run && !state->is_of_run &&
           (state->owner_lives ||
            lock_peek(runner->lock, jobs_lock_byte(pending->key)) == LOCK_TAKEN ||
            (state->has_owner && !state->held &&
             lock_peek(runner->lock, JOBS_WORKER_LOCK) == LOCK_TAKEN));
}

/* The lock only saves work, since two processes can do one job together. */
static bool may_take(const struct runner *runner, struct pending *pending)
{
    const struct work_options *options = runner->options;
    if (lock_try(runner->lock, jobs_lock_byte(pending->key)) != LOCK_TAKEN || options->is_awaited)
        return true;
    pending->blocked_ns = pending->blocked_ns ? pending->blocked_ns : clock_ns();
    return !options->background && clock_ns() - pending->blocked_ns >=
                                       tool_cache()->settings.value[SETTING_LOCK_WAIT].number;
}

static void consider(struct runner *runner, struct pending *pending)
{
    const struct work_options *options = runner->options;
    struct job_state state;
    if (!is_waiting(runner, pending, &state))
        return;
    pending->passed = is_anothers(runner, pending, &state);
    if (pending->passed)
        return;
    runner->waiting++;
    const bool is_guest = options->is_awaited || (options->background && state.owner_lives);
    if (options->background && is_guest &&
        (pending->is_too_large ||
         (pending->crowded_ns && clock_ns() - pending->crowded_ns < NS_PER_SECOND)))
        return;
    pending->final = !options->early && (!options->background || !state.owner_lives ||
                                         has_passed(state.noted_ns, PATIENCE_SECONDS));
    const bool due = pending->final || options->early ||
                     (!pending->visited && has_passed(state.queued_ns, START_SECONDS));
    if (due && may_take(runner, pending))
        start(runner, pending, is_guest);
}

static void refresh(struct runner *runner)
{
    if (runner->options->file) {
        runner->backlog.queued.count = 0;
        if (!runner->given.job && !runner->given.passed)
            TOOL_PUSH(&runner->backlog.queued, &runner->given);
        return;
    }
    backlog_refresh(&runner->backlog);
    runner->backlog.closed = !runner->options->background;
}

/* Starts the jobs that are due, as far as there is room. */
static void look(struct runner *runner)
{
    runner->waiting = 0;
    refresh(runner);
    if (runner->options->background)
        runner->spent.discarded += backlog_trim(&runner->backlog, runner->lock);
    VEC_EACH(pending, &runner->backlog.queued) {
        runner->pool.to_come =
            (size_t)(runner->backlog.queued.at + runner->backlog.queued.count - pending);
        if (!has_room(runner, *pending))
            return;
        consider(runner, *pending);
    }
    runner->pool.to_come = 0;
}

static bool has_work(struct runner *runner)
{
    struct job_state state;
    refresh(runner);
    VEC_EACH(pending, &runner->backlog.queued)
        if (is_waiting(runner, *pending, &state))
            return true;
    return false;
}

/* The job of a miss stays queued until the application has most likely made its launches. The
 * library notes no launches, and an application under the layer may be killed before it notes
 * them. */
static bool awaits_launches(const struct pending *pending)
{
    const struct job *job = pending->job;
    return !pending->final && job->pipeline.backend->specialize &&
           (job->pipeline.entry.wanted.size || job->kind == JOB_MISS);
}

/* A job gets only one try if an application is waiting for it. So does one that ran out of time,
 * since it would do so again. */
static unsigned tries_for(const struct runner *runner, const struct pipeline *pipeline)
{
    return runner->options->is_awaited || pipeline->accident.reason == REASON_TIMEOUT ? 1 : TRIES;
}

static enum drop_kind drop_kind_of(const struct pipeline *pipeline)
{
    const enum reason reason = pipeline->accident.reason;
    return reason == REASON_CRASH || reason == REASON_TIMEOUT || reason == REASON_MEMORY
               ? DROP_HARMFUL
               : DROP_FAILED;
}

static void settle(struct runner *runner, struct pending *pending)
{
    struct job *job = pending->job;
    struct job_state state;
    const char *failure = pipeline_failure(&job->pipeline);
    pending->stored |= job->kind == JOB_MISS && pipeline_has_entry(&job->pipeline);
    if (!glance(runner, pending, &state)) {
        forget(pending);
    } else if (job->pipeline.reply.held) {
        jobs_add_notes(tool_cache_dir(), job->key, span_of(NOTE_HELD "\n"));
        pending->passed = true;
    } else if (job->pipeline.accident.reason == REASON_MEMORY && job->is_queued) {
        pending->is_too_large = true;
        pending->passed = runner->options->is_awaited;
    } else if (failure && ++pending->failures >= tries_for(runner, &job->pipeline)) {
        job_drop(job, drop_kind_of(&job->pipeline), failure);
        report(runner, pending, WORK_DROPPED, failure);
        pending->passed = glance(runner, pending, &state);
        forget(pending);
    } else if (!failure && awaits_launches(pending)) {
        pending->visited = true;
        pending->passed = runner->options->early;
    } else if (!failure) {
        job_complete(job);
        runner->spent.done++;
        report(runner, pending, job->kind == JOB_MISS ? WORK_STORED : WORK_FINISHED, "");
        forget(pending);
    }
    pending->passed |= !job->is_queued;
    pending->blocked_ns = 0;
    runner->running--;
    if (runner->running == 0)
        runner->changed_ns = clock_ns();
    let_go(runner, pending);
}

/* Ends the children, which frees their devices and makes their processor time known. */
static void rest(struct runner *runner)
{
    const bool has_children = runner->pool.children.count > 0;
    pool_end_children(&runner->pool);
    if (!has_children && !runner->spent.discarded)
        return;
    const uint64_t used_ns = background_time_used_ns();
    runner->spent.processor_ns = used_ns - runner->counted_ns;
    ledger_add(runner->lock, runner->spent);
    runner->spent = (struct ledger){0};
    runner->counted_ns = used_ns;
}

static void drain(struct runner *runner)
{
    const bool background = runner->options->background;
    for (look(runner); runner->running || runner->waiting;) {
        struct pool_step *step = pool_poll(&runner->pool);
        const struct pipeline *pipeline = step ? pipeline_continue(&runner->pool, step) : NULL;
        if (pipeline)
            settle(runner, pipeline->owner);
        if (background && !runner->running)
            push_queue_run();
        pool_dispatch(&runner->pool);
        if (pipeline || (!step && runner->running < runner->pool.size))
            look(runner);
        if (!runner->running && clock_ns() - runner->changed_ns >= IDLE_SECONDS * NS_PER_SECOND)
            rest(runner);
    }
    rest(runner);
}

static struct runner runner_for(const struct work_options *options)
{
    /* Where several processes share the work, they end together if the largest jobs go first. */
    return (struct runner){
        .options = options,
        .pool = {.size = options->processes + options->background,
                 .timeout_ns = options->timeout_ns},
        .backlog = {.only = options->only, .largest_first = options->processes > 1},
        .given = {.key = options->only ? *options->only : (struct digest){{0}}},
        .lock = options->lock,
        .counted_ns = background_time_used_ns()};
}

void worker_do_jobs(const struct work_options *options)
{
    struct runner runner = runner_for(options);
    if (options->background) {
        /* An application may have seen the lock just before it was released, and started no worker.
         * So this worker looks once more afterwards. */
        do {
            drain(&runner);
            push_queue_run();
            lock_release(runner.lock, JOBS_WORKER_LOCK);
        } while ((has_work(&runner) || push_queue_is_due()) &&
                 lock_try(runner.lock, JOBS_WORKER_LOCK) == LOCK_FREE);
        return;
    }

    struct cause cause;
    if (!has_work(&runner))
        return;
    if (!cache_can_store(tool_cache(), &cause))
        die(EXIT_ENVIRONMENT, "%s", cause.text);
    runner.lock = jobs_open_lock(tool_cache_dir());
    drain(&runner);
    if (runner.lock >= 0)
        file_close(runner.lock);
}

void worker_keep_all_jobs(void)
{
    struct cause unused;
    if (cache_can_store(tool_cache(), &unused))
        lock_try(jobs_open_lock(tool_cache_dir()), JOBS_KEEP_LOCK);
}

void worker_await_end(void)
{
    const struct work_options options = {.polite = true};
    const char *folder = tool_printf("%s/" STORE_FOLDER "/" STORE_JOBS, tool_cache_dir());
    const int lock = file_allows(folder, MAY_WRITE) ? jobs_open_lock(tool_cache_dir()) : -1;
    for (unsigned waited = 0;
         waited < WORKER_EXIT_MS && lock_peek(lock, JOBS_WORKER_LOCK) == LOCK_TAKEN &&
         !has_work(&(struct runner){.options = &options});
         waited += 10)
        clock_sleep(10 * NS_PER_MS);
    file_close(lock);
}
