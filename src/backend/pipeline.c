#include "backend/pipeline.h"

#include "backend/registry.h"
#include "backend/wanted_variants.h"
#include "cli/environment.h"
#include "cli/tool.h"

bool pipeline_has_work(struct pipeline *pipeline)
{
    struct entry_state *entry = &pipeline->entry;
    const struct span kernels = buf_span(&entry->product.kernels);
    if (pipeline->compile)
        return true;
    if (!pipeline->backend->specialize)
        return pipeline->backend->finish && entry->unfinished;
    /* Local sizes can be turned into variants only now that the kernels are known. */
    wanted_add_asked(&entry->wanted, kernels, &pipeline->request);
    return pipeline->gather || wanted_any_open(buf_span(&entry->wanted), kernels);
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

static struct pool_step *ready_step(struct pipeline *pipeline, enum step_kind kind)
{
    struct step_request *request = &pipeline->request;
    struct pool_step *pool_step = &pipeline->pool_step;
    struct child_needs needs = {.scratch = request->job != NULL};
    request->kind = kind;
    request->same_key |= kind == STEP_SPECIALIZE;
    if (pipeline->backend->prepare)
        pipeline->backend->prepare(request, &pipeline->entry, pipeline->environment, &needs);
    if (needs.scratch)
        add_scratch_variables(&needs.variables, request->job != NULL);
    /* A compiler that is killed leaves its copies of the source behind. */
    environment_add(&needs.variables, "TMPDIR", CHILD_SCRATCH);
    message_write_request(&pool_step->message, request, &pipeline->entry);
    pool_step->environment = environment_merge(pipeline->environment, &needs.variables);
    pool_step->needs_scratch = true;
    pool_step->count_contexts = pipeline->backend->count_contexts;
    pool_step->device = pipeline->device;
    pool_step->is_guest = pipeline->is_guest;
    pool_step->alone = needs.alone;
    pool_step->job = request->job;
    pool_step->owner = pipeline;
    return pool_step;
}

void pipeline_start(struct pool *pool, struct pipeline *pipeline)
{
    pool_submit(pool, ready_step(pipeline, pipeline->compile ? STEP_COMPILE : STEP_FINISH));
}

/* Submits the next step, or returns false if there is none. */
static bool go_on(struct pool *pool, struct pipeline *pipeline)
{
    if (pipeline->request.kind == STEP_COMPILE) {
        pipeline->compile = false;
        if (!pipeline_has_entry(pipeline) || !pipeline_has_work(pipeline))
            return false;
        pool_resubmit(pool, ready_step(pipeline, STEP_FINISH));
        return true;
    }
    struct span wanted = buf_span(&pipeline->entry.wanted);
    struct wanted_variant first;
    if (!pipeline->specialize || !pipeline->backend->specialize || !wanted_next(&wanted, &first))
        return false;
    pool_resubmit(pool, ready_step(pipeline, STEP_SPECIALIZE));
    return true;
}

struct pipeline *pipeline_continue(struct pool *pool, struct pool_step *pool_step)
{
    struct pipeline *pipeline = pool_step->owner;
    struct step_reply *reply = &pipeline->reply;
    struct entry_state entry = {0};
    pipeline->elapsed_ns += pool_step->elapsed_ns;
    pipeline->accident = pool_step->accident;
    if (pipeline->accident.reason != REASON_NONE)
        return pipeline;

    message_read_reply(buf_span(&pool_step->message), reply, &entry);
    const bool was_done = !reply->held && reply->fault.fault == FAULT_NONE;
    if (was_done && !reply->start_over) {
        entry_state_free(&pipeline->entry);
        pipeline->entry = entry;
        return go_on(pool, pipeline) ? NULL : pipeline;
    }
    entry_state_free(&entry);
    if (!was_done)
        return pipeline;
    pipeline->request.second_try = true;
    pipeline_start(pool, pipeline);
    return NULL;
}

bool pipeline_has_entry(const struct pipeline *pipeline)
{
    return !pipeline->compile && outcome_is_cached(pipeline->entry.outcome);
}

const char *pipeline_failure(const struct pipeline *pipeline)
{
    if (pipeline->accident.reason != REASON_NONE) {
        const struct span output = span_trim(buf_span(&pipeline->pool_step.message));
        const char *line_end = span_find_last(output, '\n');
        const struct span line = line_end ? span_between(line_end + 1, span_end(output)) : output;
        return tool_printf("%s%s%.300s", pipeline->accident.text, output.size ? ": " : "",
                           arena_copy(&tool.arena, line));
    }
    if (pipeline->reply.fault.fault != FAULT_NONE)
        return pipeline->reply.fault.text;
    return outcome_is_cached(pipeline->entry.outcome) ? NULL : pipeline->entry.cause.text;
}

void pipeline_free(struct pipeline *pipeline)
{
    step_request_free(&pipeline->request);
    entry_state_free(&pipeline->entry);
    buf_free(&pipeline->pool_step.message);
}
