#include "worker/look_ahead.h"

#include "base/record.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/allowance.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/tool/background.h"
#include "pool/room.h"
#include "remote/push_queue.h"
#include "vendor/registry.h"
#include "worker/guesses.h"
#include "worker/job.h"
#include "worker/ledger.h"

enum {
    /* Each child's context takes about this much of a GPU's memory. */
    CONTEXT_MIB = 512,
    MEMORY_SHARE = 16,
    MOST_CONTEXTS = 8,
    MOST_FAILURES = 3, /* in a row */
    REST_SECONDS = 1,  /* without work, after which the children give their devices back */
    QUIET_SECONDS = 60
};

struct scout {
    const struct work_options *options;
    const char *notes_path;
    struct job job;
    struct guesses guesses;
    struct runner runner;
    size_t notes_read; /* in bytes */
    VEC(uint64_t) owners;
    size_t failures;
    bool has_ended;
    struct ledger spent;
};

static const char *notes_path(const struct work_options *options)
{
    return store_path(&tool.arena, tool_cache_dir(), *options->only, ITEM_NOTES);
}

void look_ahead_begin(const struct work_options *options)
{
    file_publish(notes_path(options), span_of(""), PUBLISH_REPLACE, NULL);
}

/* One processor is the application's. */
static size_t count_children(const struct job *job)
{
    const uint64_t memory =
        record_number(buf_span(&job->sections.at[SECTION_JOB]), "device-memory");
    const uint64_t fitting = (memory >> 20) / MEMORY_SHARE / CONTEXT_MIB;
    const size_t contexts = fitting < 1 ? 1 : fitting < MOST_CONTEXTS ? fitting : MOST_CONTEXTS;
    const size_t processors = cpu_usable_count() - 1;
    return memory && contexts < processors ? contexts : processors;
}

static void read_notes(struct scout *scout)
{
    struct buf notes = {0};
    jobs_read_notes(tool_cache_dir(), *scout->options->only, &notes);
    if (notes.size > scout->notes_read) {
        struct span rest = span_after(buf_span(&notes), scout->notes_read);
        struct span owners = rest;
        struct digest key;
        for (uint64_t owner = 0; jobs_next_owner(&owners, &owner);)
            TOOL_PUSH(&scout->owners, owner);
        for (struct span line; span_split(&rest, '\n', &line);) {
            const bool is_miss = span_starts(line, NOTE_MISS);
            struct span word;
            if (span_split(&line, ' ', &word) && digest_parse(line, &key))
                guesses_see(&scout->guesses, key, is_miss);
        }
        scout->notes_read = notes.size;
        scout->runner.active_ns = clock_ns();
    }
    buf_free(&notes);
}

static bool is_wanted(const struct scout *scout)
{
    bool has_owner = scout->owners.count == 0; /* the first may not have written its note yet */
    VEC_EACH(owner, &scout->owners)
        has_owner |= process_exists(*owner);
    return has_owner && file_exists(scout->notes_path) && guesses_are_useful(&scout->guesses) &&
           scout->failures < MOST_FAILURES &&
           clock_ns() - scout->runner.active_ns < QUIET_SECONDS * NS_PER_SECOND;
}

static void close_guess(struct scout *scout, struct guess *guess)
{
    guess->state = GUESS_CLOSED;
    replay_end(&guess->replay);
    lock_release(scout->options->lock, jobs_lock_byte(guess->key));
}

static void start(struct scout *scout, struct guess *guess)
{
    const struct task *model = &scout->job.task;
    guess->replay.task = (struct task){.backend = model->backend,
                                       .request = {.target = model->request.target,
                                                   .job = scout->notes_path,
                                                   .polite = true,
                                                   .same_key = true},
                                       .entry.key = guess->key,
                                       .environment = model->environment,
                                       .is_guest = true};
    /* What has crashed a worker lately would do so again. */
    if (jobs_last_drop(tool_cache_dir(), guess->key).recent ||
        lock_try(scout->options->lock, jobs_lock_byte(guess->key)) != LOCK_FREE ||
        !replay_start(&scout->runner, &guess->replay))
        close_guess(scout, guess);
}

static void take_back(struct task *task, void *data)
{
    struct scout *scout = data;
    if (task->reply.held || task->accident.reason == REASON_MEMORY)
        scout->failures = MOST_FAILURES;
    else
        scout->failures = task->trouble ? scout->failures + 1 : 0;
    scout->spent.done += task->outcome == TASK_COMPILED;
    close_guess(scout, task->owner);
}

/* A guess that waits in the pool would only keep the application waiting, so one is taken only once
 * the pool has started those before it. */
static bool has_room(struct scout *scout)
{
    scout->runner.pool.to_come = scout->guesses.all.count - scout->guesses.next_position;
    pool_dispatch(&scout->runner.pool);
    return scout->runner.running < scout->runner.pool.size && !scout->runner.pool.first;
}

static bool feed(void *data)
{
    struct scout *scout = data;
    struct guess *guess = NULL;
    if (scout->has_ended)
        return false;
    read_notes(scout);
    scout->has_ended = scout->runner.pool.size == 0 || !is_wanted(scout);
    /* Without the notes, the pool kills the children that are still at work. */
    if (scout->has_ended)
        store_remove(scout->notes_path, NULL);
    while (!scout->has_ended && has_room(scout) && guesses_are_useful(&scout->guesses) &&
           (guess = guesses_take(&scout->guesses)))
        start(scout, guess);
    return !scout->has_ended;
}

void look_ahead_run(const struct work_options *options, const char *path)
{
    struct scout scout = {options, notes_path(options),
                          .runner.rest_ns = REST_SECONDS * NS_PER_SECOND};
    struct target target = {0};
    if (job_open(&scout.job, *options->only, (struct job_manner){.path = path}, NULL) &&
        target_from_record(&target, buf_span(&scout.job.sections.at[SECTION_TARGET]),
                           vendor_named(scout.job.meta.vendor))) {
        const bool may_start =
            !process_limit_near() && room_for_guest(scout.job.task.backend->count_contexts);
        scout.runner.pool = (struct pool){.size = may_start ? count_children(&scout.job) : 0,
                                          .timeout_ns = options->timeout_ns};
        scout.guesses = guesses_read(&scout.job.meta, &target);
    }
    runner_run(&scout.runner, &(struct task_source){feed, .take_back = take_back}, &scout);
    scout.spent.processor_ns = background_time_used_ns();
    if (scout.guesses.all.count)
        ledger_add(options->lock, scout.spent);
    push_queue_run();
    target_free(&target);
    job_close(&scout.job);
}
