/* Which job is done when, and by whom. */
#include "queue/queue.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "queue/job.h"
#include "queue/marks.h"
#include "tool.h"

enum {
    TRIES = 3,
    POLL_MS = 50,
    /* While its application runs, a job waits this long before it starts, and this long after the
     * last launch for the driver to compile that. */
    START_SECONDS = 2,
    PATIENCE_SECONDS = 10,
    TIMEOUT_SECONDS = 1800,
    WORKER_EXIT_MS = 2000,
};

/* What this process knows of a key. */
struct pending {
    struct digest key;
    unsigned failures;
    bool stored;  /* its entry has been made, and the job waits for launches */
    bool visited; /* all that could be done before the final try has been */
    bool passed;  /* not for this process */
    bool final;   /* of the try that is running */
    bool running;
    struct job job;
};

struct runner {
    const struct work_options *options;
    struct pool pool;
    struct map known;
    int lock;
    size_t running;
    size_t waiting; /* at the last look: jobs that are not due, or are another's */
    bool closed;    /* keys that are not known by now are left alone */
};

struct work_options work_defaults(void)
{
    return (struct work_options){.processes = pool_processor_count(),
                                 .timeout_ns = TIMEOUT_SECONDS * NS_PER_SECOND};
}

static void report(const struct runner *runner, const struct pending *pending,
                   enum work_outcome outcome, const char *detail)
{
    const struct job *job = &pending->job;
    if (runner->options->report)
        runner->options->report(&(struct work_report){outcome, job->key, &job->meta,
                                                      job->meta.device, detail,
                                                      job->task.elapsed_ns},
                                runner->options->data);
}

static void let_go(struct runner *runner, struct pending *pending)
{
    job_close(&pending->job);
    lock_release(runner->lock, jobs_lock_byte(pending->key));
}

static void forget(struct pending *pending)
{
    pending->failures = 0;
    pending->stored = pending->visited = false;
}

static void start(struct runner *runner, struct pending *pending)
{
    struct job *job = &pending->job;
    struct error error;
    *job = (struct job){0};
    const struct job_manner manner = {pending->final, pending->stored, runner->options->polite};
    const bool opened = job_open(job, pending->key, manner, &error);
    if (opened && !job_is_moot(job) && task_has_work(&job->task)) {
        job->task.owner = pending;
        task_start(&runner->pool, &job->task);
        pending->running = true;
        runner->running++;
        return;
    }
    /* The application will queue a damaged one again. One that is too new is another clcc's. */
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

static struct pending *pending_for(struct runner *runner, struct digest key)
{
    struct pending *pending = map_get(&runner->known, digest_span(&key));
    if (pending || runner->closed ||
        (runner->options->only && !digest_equal(key, *runner->options->only)))
        return pending;
    pending = tool_alloc(sizeof *pending);
    pending->key = key;
    need_memory(map_put(&runner->known, &tool.arena, digest_span(&key), pending));
    return pending;
}

static bool consider(const struct item *item, void *data)
{
    struct runner *runner = data;
    struct pending *pending = item->kind == ITEM_JOB ? pending_for(runner, item->key) : NULL;
    struct job_state state;
    if (!pending || pending->running || pending->passed)
        return true;
    if (!job_glance(item->key, &state) || (state.held && runner->options->polite))
        return true;
    runner->waiting++;
    if (runner->running >= runner->pool.size)
        return !runner->closed && !runner->options->background;

    pending->final = !runner->options->background || !state.owner_lives ||
                     has_passed(state.noted_ns, PATIENCE_SECONDS);
    const bool due =
        pending->final || (!pending->visited && has_passed(state.queued_ns, START_SECONDS));
    if (due && lock_try(runner->lock, jobs_lock_byte(item->key)) != LOCK_TAKEN)
        start(runner, pending);
    return true;
}

static void look(struct runner *runner)
{
    struct error error;
    runner->waiting = 0;
    if (!store_walk_jobs(tool_cache_dir(), consider, runner, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    runner->closed = !runner->options->background;
}

/* The library notes no launches, so its miss stays until they have most likely been made. */
static bool awaits_launches(const struct pending *pending)
{
    const struct job *job = &pending->job;
    return !pending->final && job->task.finishing == FINISHING_VARIANTS &&
           (job->task.wishes.size || (job->is_miss && door_named(job->meta.door) != DOOR_LAYER));
}

static void settle(struct runner *runner, struct pending *pending)
{
    struct job *job = &pending->job;
    struct job_state state;
    const char *failure = task_failure(&job->task);
    pending->stored |= job->is_miss && !job->task.compile && job->result.outcome <= OUTCOME_MISS;
    if (!job_glance(job->key, &state)) {
        forget(pending);
    } else if (job->task.held) {
        jobs_add_notes(tool_cache_dir(), job->key, span_of(NOTE_HELD "\n"));
        pending->passed = true;
    } else if (failure && ++pending->failures >= TRIES) {
        job_drop(job, failure);
        report(runner, pending, WORK_DROPPED, failure);
        pending->passed = job_glance(job->key, &state);
        forget(pending);
    } else if (!failure && awaits_launches(pending)) {
        pending->visited = true;
    } else if (!failure) {
        job_complete(job);
        report(runner, pending, job->is_miss ? WORK_STORED : WORK_FINISHED, "");
        forget(pending);
    }
    pending->running = false;
    runner->running--;
    let_go(runner, pending);
}

/* A look that starts nothing. */
static bool has_work(struct runner *runner)
{
    const size_t size = runner->pool.size;
    runner->pool.size = 0;
    look(runner);
    runner->pool.size = size;
    return runner->waiting > 0;
}

static void drain(struct runner *runner)
{
    for (look(runner); runner->running || runner->waiting; look(runner)) {
        /* With nothing running, this sends the children home, which frees their devices. */
        struct order *order = pool_wait(&runner->pool);
        const struct task *task = order ? task_continue(&runner->pool, order) : NULL;
        if (task)
            settle(runner, task->owner);
        else if (!order)
            usleep(POLL_MS * 1000);
        if (runner->options->background && !runner->running)
            marks_push();
    }
    pool_wait(&runner->pool);
}

void queue_run(const struct work_options *options)
{
    struct runner runner = {options,
                            {.size = options->processes, .timeout_ns = options->timeout_ns},
                            .lock = options->lock};
    if (options->background) {
        /* An application that saw the lock just before its release counts on this worker. */
        do {
            drain(&runner);
            marks_push();
            lock_release(runner.lock, JOBS_WORKER_LOCK);
        } while ((has_work(&runner) || marks_are_due()) &&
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
        close(runner.lock);
}

void queue_await_worker(void)
{
    const struct work_options options = {.polite = true};
    const char *folder = tool_printf("%s/" STORE_FOLDER "/" STORE_JOBS, tool_cache_dir());
    const int lock = access(folder, W_OK) == 0 ? jobs_open_lock(tool_cache_dir()) : -1;
    for (unsigned waited = 0;
         waited < WORKER_EXIT_MS && lock_peek(lock, JOBS_WORKER_LOCK) == LOCK_TAKEN &&
         !has_work(&(struct runner){.options = &options});
         waited += 10)
        usleep(10 * 1000);
    if (lock >= 0)
        close(lock);
}
