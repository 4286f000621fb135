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

static void start(struct runner *runner, struct pending *pending)
{
    struct job *job = pending->job = calloc(1, sizeof *job);
    struct error error;
    if (!job)
        die(EXIT_ENVIRONMENT, "out of memory");
    const struct job_manner manner = {.final = pending->final,
                                      .stored = pending->stored,
                                      .has_failed = pending->failures > 0,
                                      .polite = runner->options->polite};
    const bool opened = job_open(job, pending->key, manner, &error);
    if (opened && job->lacking) {
        report(runner, pending, WORK_SKIPPED, environment_explain_lacking(job->lacking));
        pending->passed = true;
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
    if (opened || error.fault == FAULT_CORRUPT)
        job_remove(pending->key);
    else if (error.fault != FAULT_ABSENT)
        complain("%s", error.text);
    struct job_state state;
    pending->passed = (opened || error.fault != FAULT_ABSENT) && job_glance(pending->key, &state);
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
    return job_glance(pending->key, state) && !(state->held && runner->options->polite);
}

static void consider(struct runner *runner, struct pending *pending)
{
    const struct work_options *options = runner->options;
    struct job_state state;
    if (!is_waiting(runner, pending, &state))
        return;
    runner->waiting++;
    pending->final = !options->early && (!options->background || !state.owner_lives ||
                                         has_passed(state.noted_ns, PATIENCE_SECONDS));
    const bool due = pending->final || options->early ||
                     (!pending->visited && has_passed(state.queued_ns, START_SECONDS));
    if (due && lock_try(runner->lock, jobs_lock_byte(pending->key)) != LOCK_TAKEN)
        start(runner, pending);
}

static void refresh(struct runner *runner)
{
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
        if (!has_room(runner, *pending))
            return;
        consider(runner, *pending);
    }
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
           (job->pipeline.entry.wanted.size || job->is_miss);
}

/* A job gets only one try if an application is waiting for it. So does one that ran out of time,
 * since it would do so again. */
static unsigned tries_for(const struct runner *runner, const struct pipeline *pipeline)
{
    return runner->options->only || pipeline->accident.reason == REASON_TIMEOUT ? 1 : TRIES;
}

static void settle(struct runner *runner, struct pending *pending)
{
    struct job *job = pending->job;
    struct job_state state;
    const char *failure = pipeline_failure(&job->pipeline);
    pending->stored |= job->is_miss && pipeline_has_entry(&job->pipeline);
    if (!job_glance(job->key, &state)) {
        forget(pending);
    } else if (job->pipeline.reply.held) {
        jobs_add_notes(tool_cache_dir(), job->key, span_of(NOTE_HELD "\n"));
        pending->passed = true;
    } else if (failure && ++pending->failures >= tries_for(runner, &job->pipeline)) {
        job_drop(job, failure);
        report(runner, pending, WORK_DROPPED, failure);
        pending->passed = job_glance(job->key, &state);
        forget(pending);
    } else if (!failure && awaits_launches(pending)) {
        pending->visited = true;
        pending->passed = runner->options->early;
    } else if (!failure) {
        job_complete(job);
        runner->spent.done++;
        report(runner, pending, job->is_miss ? WORK_STORED : WORK_FINISHED, "");
        forget(pending);
    }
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
        options,
        {.size = options->processes + options->background, .timeout_ns = options->timeout_ns},
        {.only = options->only, .largest_first = options->processes > 1},
        options->lock,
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

bool worker_do_file(const struct work_options *options, const char *path)
{
    struct runner runner = runner_for(options);
    struct job job = {0};
    struct job_state queued;
    struct error error;
    const struct job_manner manner = {.final = true, .polite = options->polite, .path = path};
    if (!job_open(&job, *options->only, manner, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    pipeline_start(&runner.pool, &job.pipeline);
    while (pool_dispatch(&runner.pool))
        pipeline_continue(&runner.pool, pool_wait(&runner.pool));
    const bool stored = pipeline_has_entry(&job.pipeline);
    const char *failure = pipeline_failure(&job.pipeline);
    if (failure)
        job_drop(&job, failure);
    else if (!job_glance(job.key, &queued))
        job_remove(job.key); /* this deletes its notes */
    job_close(&job);
    runner.spent.done = !failure;
    runner.lock = jobs_open_lock(tool_cache_dir());
    rest(&runner);
    file_close(runner.lock);
    return stored;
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
