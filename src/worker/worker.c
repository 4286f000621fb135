/* Decides which job is done when, and by which process. */
#include "worker/worker.h"

#include <stdlib.h>

#include "base/map.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/allowance.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/tool/background.h"
#include "pool/pool.h"
#include "remote/push_queue.h"
#include "worker/job.h"
#include "worker/ledger.h"

/* ---- The backlog ----
 *
 * The jobs that are waiting, as one process knows them, in the order in which to do them.
 *
 * Start from a zeroed backlog, and call backlog_refresh before each look at `queued`. */

/* What this process knows of a key. It stays at its address until the process ends. */
struct pending {
    struct digest key;
    uint64_t compile_ns; /* of the application's build, which stands for the job's size */
    uint64_t created_ns;
    uint64_t blocked_ns; /* since when another process has been at it, or 0 */
    uint64_t crowded_ns; /* when there was last no room for it beside its application, or 0 */
    bool is_too_large;   /* it has run out of memory beside its application */
    unsigned failures;
    bool stored;     /* its entry has been made, and the job waits for launches */
    bool visited;    /* all that can be done before the final try has been done */
    bool passed;     /* this process leaves it alone */
    bool final;      /* whether the try that is running is the final one */
    struct job *job; /* NULL unless it is running */
};

struct backlog {
    const struct digest *only;    /* NULL: all keys */
    bool closed;                  /* keys that are not known by now are left alone */
    bool largest_first;           /* otherwise the smallest job comes first */
    VEC(struct pending *) queued; /* neither running nor passed */
    struct map known;
};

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

static void backlog_refresh(struct backlog *backlog)
{
    struct error error;
    backlog->queued.count = 0;
    if (!store_walk_jobs(tool_cache_dir(), list_job, backlog, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    sort(backlog, backlog->largest_first ? largest_first : smallest_first);
}

/* If more jobs wait than the background worker could do in a short time, this deletes the oldest
 * of those that were left to it, and returns how many. They are most likely programs that are built
 * only once. Any other is queued again when it is next built. `lock` is from jobs_open_lock. */
static size_t backlog_trim(struct backlog *backlog, int lock)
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

/* ---- The worker ---- */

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

struct worker {
    const struct work_options *options;
    struct runner runner;
    struct backlog backlog;
    struct pending given; /* the job in the options' file */
    int lock;
    size_t waiting;      /* the jobs that, at the last look, were not due or were another's */
    struct ledger spent; /* since the ledger was last written */
    uint64_t counted_ns; /* the processor time that is not for this worker to count */
};

struct work_options work_defaults(void)
{
    return (struct work_options){.processes = cpu_usable_count(),
                                 .timeout_ns = TIMEOUT_SECONDS * NS_PER_SECOND};
}

static void report(const struct worker *worker, const struct job *job, enum task_outcome outcome,
                   const char *trouble)
{
    struct report_row row = report_row_of(&job->meta, job->key, outcome, trouble);
    row.elapsed_ns = job->task.elapsed_ns;
    if (worker->options->report)
        worker->options->report(&row, worker->options->data);
}

static void let_go(struct worker *worker, struct pending *pending)
{
    job_close(pending->job);
    free(pending->job);
    pending->job = NULL;
    lock_release(worker->lock, jobs_lock_byte(pending->key));
}

static void forget(struct pending *pending)
{
    pending->failures = 0;
    pending->stored = pending->visited = false;
}

/* Returns false if the job is gone. One that is not in the cache is there until it has been done.
 */
static bool glance(const struct worker *worker, const struct pending *pending,
                   struct job_state *state)
{
    *state = (struct job_state){0};
    return worker->options->file || job_glance(pending->key, worker->options->run, state);
}

/* Beside its application, a job needs memory to spare. Otherwise it waits for that to end. */
static bool lacks_room(const struct worker *worker, const struct job *job)
{
    return worker->options->background && job->task.is_guest &&
           worker->runner.pool.children.count == 0 &&
           !room_for_guest(job->task.backend->count_contexts);
}

static void start(struct worker *worker, struct pending *pending, bool is_guest)
{
    struct job *job = pending->job = calloc(1, sizeof *job);
    struct error error;
    if (!job)
        die(EXIT_ENVIRONMENT, "out of memory");
    const struct job_manner manner = {.final = pending->final,
                                      .stored = pending->stored,
                                      .has_failed = pending->failures > 0,
                                      .polite = worker->options->polite,
                                      .is_guest = is_guest,
                                      .path = worker->options->file};
    const bool opened = job_open(job, pending->key, manner, &error);
    if (opened && job->lacking) {
        report(worker, job, TASK_SKIPPED, environment_explain_lacking(job->lacking));
        pending->passed = true;
        let_go(worker, pending);
        return;
    }
    if (opened && lacks_room(worker, job)) {
        pending->crowded_ns = clock_ns();
        let_go(worker, pending);
        return;
    }
    if (opened && !job_is_moot(job) && task_has_work(&job->task)) {
        job->task.owner = pending;
        runner_start(&worker->runner, &job->task);
        return;
    }
    /* A damaged job is deleted, and the application will queue it again. A job that is too new is
     * left for the newer clcc that wrote it. */
    if (!worker->options->file && (opened || error.fault == FAULT_CORRUPT))
        job_remove(pending->key);
    else if (!opened && error.fault != FAULT_ABSENT)
        complain("%s", error.text);
    struct job_state state;
    pending->passed = (opened || error.fault != FAULT_ABSENT) && glance(worker, pending, &state);
    forget(pending);
    let_go(worker, pending);
}

/* A clock that has been set back must not hold a job up. */
static bool has_passed(uint64_t since_ns, uint64_t seconds)
{
    const uint64_t now = clock_wall_ns();
    return now - since_ns >= seconds * NS_PER_SECOND && since_ns - now >= NS_PER_SECOND;
}

/* The background worker leaves the machine to the application, and does one job at a time. But a
 * job that has run for long does not hold up those that are likely to take less. */
static bool has_room(const struct worker *worker, const struct pending *pending)
{
    const uint64_t running_ns = clock_ns() - worker->runner.busy_ns;
    if (worker->runner.running < worker->options->processes)
        return true;
    return worker->runner.running < worker->runner.pool.size &&
           running_ns >= LONG_SECONDS * NS_PER_SECOND && pending->compile_ns < running_ns &&
           !process_limit_near();
}

static bool is_waiting(const struct worker *worker, const struct pending *pending,
                       struct job_state *state)
{
    return glance(worker, pending, state) && !(state->held && worker->options->polite);
}

/* Whether a job that is not its own run's is somebody else's to do. */
static bool is_anothers(const struct worker *worker, const struct pending *pending,
                        const struct job_state *state)
{
    return worker->options->run && !state->is_of_run &&
           (state->owner_lives ||
            lock_peek(worker->lock, jobs_lock_byte(pending->key)) == LOCK_TAKEN ||
            (state->has_owner && !state->held &&
             lock_peek(worker->lock, JOBS_WORKER_LOCK) == LOCK_TAKEN));
}

/* The lock only saves work, since two processes can do one job together. */
static bool may_take(const struct worker *worker, struct pending *pending)
{
    const struct work_options *options = worker->options;
    if (lock_try(worker->lock, jobs_lock_byte(pending->key)) != LOCK_TAKEN || options->is_awaited)
        return true;
    pending->blocked_ns = pending->blocked_ns ? pending->blocked_ns : clock_ns();
    return !options->background && clock_ns() - pending->blocked_ns >=
                                       tool_cache()->settings.value[SETTING_LOCK_WAIT].number;
}

static void consider(struct worker *worker, struct pending *pending)
{
    const struct work_options *options = worker->options;
    struct job_state state;
    if (!is_waiting(worker, pending, &state))
        return;
    pending->passed = is_anothers(worker, pending, &state);
    if (pending->passed)
        return;
    worker->waiting++;
    const bool is_guest = options->is_awaited || (options->background && state.owner_lives);
    if (options->background && is_guest &&
        (pending->is_too_large ||
         (pending->crowded_ns && clock_ns() - pending->crowded_ns < NS_PER_SECOND)))
        return;
    pending->final = !options->early && (!options->background || !state.owner_lives ||
                                         has_passed(state.noted_ns, PATIENCE_SECONDS));
    const bool due = pending->final || options->early ||
                     (!pending->visited && has_passed(state.queued_ns, START_SECONDS));
    if (due && may_take(worker, pending))
        start(worker, pending, is_guest);
}

static void refresh(struct worker *worker)
{
    if (worker->options->file) {
        worker->backlog.queued.count = 0;
        if (!worker->given.job && !worker->given.passed)
            TOOL_PUSH(&worker->backlog.queued, &worker->given);
        return;
    }
    backlog_refresh(&worker->backlog);
    worker->backlog.closed = !worker->options->background;
}

/* Starts the jobs that are due, as far as there is room. */
static void look(struct worker *worker)
{
    worker->waiting = 0;
    refresh(worker);
    if (worker->options->background)
        worker->spent.discarded += backlog_trim(&worker->backlog, worker->lock);
    VEC_EACH(pending, &worker->backlog.queued) {
        worker->runner.pool.to_come =
            (size_t)(worker->backlog.queued.at + worker->backlog.queued.count - pending);
        if (!has_room(worker, *pending))
            return;
        consider(worker, *pending);
    }
    worker->runner.pool.to_come = 0;
}

static bool has_work(struct worker *worker)
{
    struct job_state state;
    refresh(worker);
    VEC_EACH(pending, &worker->backlog.queued)
        if (is_waiting(worker, *pending, &state))
            return true;
    return false;
}

/* The job of a miss stays queued until the application has most likely made its launches. The
 * library notes no launches, and an application under the layer may be killed before it notes
 * them. */
static bool awaits_launches(const struct pending *pending)
{
    const struct job *job = pending->job;
    return !pending->final && job->task.backend->specialize &&
           (job->task.entry.wanted.size || job->kind == JOB_MISS);
}

/* A job gets only one try if an application is waiting for it. So does one that ran out of time,
 * since it would do so again. */
static unsigned tries_for(const struct worker *worker, const struct task *task)
{
    return worker->options->is_awaited || task->accident.reason == REASON_TIMEOUT ? 1 : TRIES;
}

static enum drop_kind drop_kind_of(const struct task *task)
{
    const enum reason reason = task->accident.reason;
    return reason == REASON_CRASH || reason == REASON_TIMEOUT || reason == REASON_MEMORY
               ? DROP_HARMFUL
               : DROP_FAILED;
}

static void take_back(struct task *task, void *data)
{
    struct worker *worker = data;
    struct pending *pending = task->owner;
    struct job *job = pending->job;
    struct job_state state;
    const char *failure = task->trouble;
    pending->stored |= job->kind == JOB_MISS && task_has_entry(&job->task);
    if (!glance(worker, pending, &state)) {
        forget(pending);
    } else if (job->task.reply.held) {
        jobs_add_notes(tool_cache_dir(), job->key, span_of(NOTE_HELD "\n"));
        pending->passed = true;
    } else if (job->task.accident.reason == REASON_MEMORY && job->is_queued) {
        pending->is_too_large = true;
        pending->passed = worker->options->is_awaited;
    } else if (failure && ++pending->failures >= tries_for(worker, &job->task)) {
        job_drop(job, drop_kind_of(&job->task), failure);
        report(worker, job, TASK_DROPPED, failure);
        pending->passed = glance(worker, pending, &state);
        forget(pending);
    } else if (!failure && awaits_launches(pending)) {
        pending->visited = true;
        pending->passed = worker->options->early;
    } else if (!failure) {
        job_complete(job);
        worker->spent.done++;
        report(worker, job, job->kind == JOB_MISS ? TASK_COMPILED : TASK_FINISHED, NULL);
        forget(pending);
    }
    pending->passed |= !job->is_queued;
    pending->blocked_ns = 0;
    let_go(worker, pending);
}

static void count_time(bool had_children, void *data)
{
    struct worker *worker = data;
    if (!had_children && !worker->spent.discarded)
        return;
    const uint64_t used_ns = background_time_used_ns();
    worker->spent.processor_ns = used_ns - worker->counted_ns;
    ledger_add(worker->lock, worker->spent);
    worker->spent = (struct ledger){0};
    worker->counted_ns = used_ns;
}

static bool feed(void *data)
{
    struct worker *worker = data;
    if (worker->options->background && !worker->runner.running)
        push_queue_run();
    pool_dispatch(&worker->runner.pool);
    if (worker->runner.running < worker->runner.pool.size)
        look(worker);
    return worker->waiting > 0;
}

static void drain(struct worker *worker)
{
    runner_run(&worker->runner, &(struct task_source){feed, take_back, count_time}, worker);
}

static struct worker worker_for(const struct work_options *options)
{
    /* Where several processes share the work, they end together if the largest jobs go first. */
    return (struct worker){
        .options = options,
        .runner = {{.size = options->processes + options->background,
                    .timeout_ns = options->timeout_ns},
                   .rest_ns = IDLE_SECONDS * NS_PER_SECOND},
        .backlog = {.only = options->only, .largest_first = options->processes > 1},
        .given = {.key = options->only ? *options->only : (struct digest){{0}}},
        .lock = options->lock,
        .counted_ns = background_time_used_ns()};
}

void worker_do_jobs(const struct work_options *options)
{
    struct worker worker = worker_for(options);
    if (options->background) {
        /* An application may have seen the lock just before it was released, and started no worker.
         * So this worker looks once more afterwards. */
        do {
            drain(&worker);
            push_queue_run();
            lock_release(worker.lock, JOBS_WORKER_LOCK);
        } while ((has_work(&worker) || push_queue_is_due()) &&
                 lock_try(worker.lock, JOBS_WORKER_LOCK) == LOCK_FREE);
        return;
    }

    struct cause cause;
    if (!has_work(&worker))
        return;
    if (!cache_can_store(tool_cache(), &cause))
        die(EXIT_ENVIRONMENT, "%s", cause.text);
    worker.lock = jobs_open_lock(tool_cache_dir());
    drain(&worker);
    if (worker.lock >= 0)
        file_close(worker.lock);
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
         !has_work(&(struct worker){.options = &options});
         waited += 10)
        clock_sleep(10 * NS_PER_MS);
    file_close(lock);
}
