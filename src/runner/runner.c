#include "runner/runner.h"

#include "backend/registry.h"
#include "backend/wanted_variants.h"
#include "cli/environment.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "os/clock.h"

bool task_has_work(struct task *task)
{
    struct entry_state *entry = &task->entry;
    const struct span kernels = buf_span(&entry->product.kernels);
    if (task->compile)
        return true;
    if (!task->backend->specialize)
        return task->backend->finish && entry->unfinished;
    /* Local sizes can be turned into variants only now that the kernels are known. */
    wanted_add_asked(&entry->wanted, kernels, &task->request);
    return task->gather || wanted_any_open(buf_span(&entry->wanted), kernels);
}

/* A child loads every driver that is installed, so all their caches move into its scratch folder. A
 * job must leave nothing else behind either. */
static void add_scratch_variables(struct buf *variables, bool is_job)
{
    for (const struct backend *const *backend = all_backends; *backend; backend++)
        for (const char *const *item = (*backend)->scratch_variables; item && *item; item++)
            buf_add(variables, (struct span){*item, strlen(*item) + 1});
    if (is_job)
        environment_add(variables, "XDG_CACHE_HOME", CHILD_SCRATCH);
}

static struct pool_step *ready_step(struct task *task, enum step_kind kind)
{
    struct step_request *request = &task->request;
    struct pool_step *pool_step = &task->pool_step;
    struct child_needs needs = {.scratch = request->job != NULL};
    request->kind = kind;
    request->same_key |= kind == STEP_SPECIALIZE;
    if (task->backend->prepare)
        task->backend->prepare(request, &task->entry, task->environment, &needs);
    if (needs.scratch)
        add_scratch_variables(&needs.variables, request->job != NULL);
    /* A compiler that is killed leaves its copies of the source behind. */
    environment_add(&needs.variables, "TMPDIR", CHILD_SCRATCH);
    message_write_request(&pool_step->message, request, &task->entry);
    pool_step->environment = environment_merge(task->environment, &needs.variables);
    pool_step->needs_scratch = true;
    pool_step->count_contexts = task->backend->count_contexts;
    pool_step->device = task->device;
    pool_step->is_guest = task->is_guest;
    pool_step->alone = needs.alone;
    pool_step->job = request->job;
    pool_step->owner = task;
    return pool_step;
}

static void submit_first(struct pool *pool, struct task *task)
{
    pool_submit(pool, ready_step(task, task->compile ? STEP_COMPILE : STEP_FINISH));
}

/* Submits the next step, or returns false if there is none. */
static bool go_on(struct pool *pool, struct task *task)
{
    if (task->request.kind == STEP_COMPILE) {
        task->compile = false;
        task->has_compiled = task->entry.outcome == OUTCOME_MISS;
        if (!task_has_entry(task) || !task_has_work(task))
            return false;
        pool_resubmit(pool, ready_step(task, STEP_FINISH));
        return true;
    }
    struct span wanted = buf_span(&task->entry.wanted);
    struct wanted_variant first;
    if (!task->specialize || !task->backend->specialize || !wanted_next(&wanted, &first))
        return false;
    pool_resubmit(pool, ready_step(task, STEP_SPECIALIZE));
    return true;
}

/* Returns the step's task if that has ended, and NULL while it goes on. */
static struct task *take_step(struct pool *pool, struct pool_step *pool_step)
{
    struct task *task = pool_step->owner;
    struct step_reply *reply = &task->reply;
    struct entry_state entry = {0};
    task->elapsed_ns += pool_step->elapsed_ns;
    task->accident = pool_step->accident;
    if (task->accident.reason != REASON_NONE)
        return task;

    message_read_reply(buf_span(&pool_step->message), reply, &entry);
    const bool was_done = !reply->held && reply->fault.fault == FAULT_NONE;
    if (was_done && !reply->start_over) {
        entry_state_free(&task->entry);
        task->entry = entry;
        return go_on(pool, task) ? NULL : task;
    }
    entry_state_free(&entry);
    if (!was_done)
        return task;
    task->request.second_try = true;
    submit_first(pool, task);
    return NULL;
}

bool task_has_entry(const struct task *task)
{
    return !task->compile && outcome_is_cached(task->entry.outcome);
}

static const char *trouble_of(const struct task *task)
{
    if (task->accident.reason != REASON_NONE) {
        const struct span output = span_trim(buf_span(&task->pool_step.message));
        const char *line_end = span_find_last(output, '\n');
        const struct span line = line_end ? span_between(line_end + 1, span_end(output)) : output;
        return tool_printf("%s%s%.300s", task->accident.text, output.size ? ": " : "",
                           arena_copy(&tool.arena, line));
    }
    if (task->reply.fault.fault != FAULT_NONE)
        return task->reply.fault.text;
    return outcome_is_cached(task->entry.outcome) ? NULL : task->entry.cause.text;
}

void task_free(struct task *task)
{
    step_request_free(&task->request);
    entry_state_free(&task->entry);
    buf_free(&task->pool_step.message);
}

static void judge(struct task *task)
{
    const char *trouble = trouble_of(task);
    task->trouble = trouble ? tool_printf("%s", trouble) : NULL;
    if (trouble)
        task->outcome = task->entry.outcome == OUTCOME_UNCACHED ? TASK_UNCACHED : TASK_FAILED;
    else if (task->has_compiled)
        task->outcome = TASK_COMPILED;
    else
        task->outcome = task->request.kind == STEP_COMPILE ? TASK_CACHED : TASK_FINISHED;
}

void runner_start(struct runner *runner, struct task *task)
{
    submit_first(&runner->pool, task);
    if (runner->running++ == 0)
        runner->busy_ns = clock_ns();
}

/* This frees the children's devices, and makes their processor time known. */
static void rest(struct runner *runner, const struct task_source *source, void *data)
{
    const bool has_children = runner->pool.children.count > 0;
    pool_end_children(&runner->pool);
    if (source->rest)
        source->rest(has_children, data);
}

void runner_run(struct runner *runner, const struct task_source *source, void *data)
{
    const struct pool_step *shown = NULL;
    runner->active_ns = clock_ns();
    for (bool expects_more = source->feed(data); runner->running || expects_more;) {
        const struct pool_step *busy = pool_dispatch(&runner->pool);
        if (busy && busy != shown && runner->total)
            progress_show(runner->done, runner->total, ((const struct task *)busy->owner)->name);

        struct pool_step *step = pool_poll(&runner->pool);
        struct task *ended = step ? take_step(&runner->pool, step) : NULL;
        shown = step ? NULL : busy;
        if (runner->running)
            runner->active_ns = clock_ns();
        if (ended) {
            runner->running--;
            judge(ended);
            tool_erase_progress();
            source->take_back(ended, data);
        }
        if (ended || !step)
            expects_more = source->feed(data);
        if (!runner->running && runner->rest_ns &&
            clock_ns() - runner->active_ns >= runner->rest_ns)
            rest(runner, source, data);
    }
    rest(runner, source, data);
}
