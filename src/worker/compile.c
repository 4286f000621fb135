/* The step from source to entry. */
#include "worker/step.h"

#include <stdio.h>
#include <unistd.h>

#include "base/record.h"
#include "build/fetch.h"
#include "build/link.h"
#include "driver/program.h"
#include "tool.h"
#include "worker/channel.h"
#include "worker/message.h"

bool step_plan(struct step *step, struct build *build)
{
    const struct span request = step->request;
    struct recipe recipe = recipe_read(record_get(request, "recipe"), &build->arena);
    link_read_inputs(record_get(request, "inputs"), device_target(step->device)->digest,
                     &build->arena, &recipe);
    cl_device_id id = step->device->id;
    const cl_int status =
        build_plan(build, tool_cache(), &recipe, (struct device_list){&id, 1}, NULL);
    if (status != CL_SUCCESS)
        return fail(&step->fault, FAULT_SYSTEM, "device %s cannot be examined: %s",
                    step->device->label, opencl_error_name(status));
    if (record_number(request, "time-ns"))
        build->time_ns = record_number(request, "time-ns");
    if (!record_number(request, "same-key"))
        return true;
    if (build->uncached.reason != REASON_NONE)
        return fail(&step->fault, FAULT_INVALID, "%s", build->uncached.text);
    return digest_equal(build->results.at[0]->key, step->result.key) ||
           fail(&step->fault, FAULT_INVALID, "a header has changed or gone since the build");
}

/* Only the first build of a source is cold. A worker finds it in the driver's cache, and its time
 * and log say less. */
static void carry_over(struct result *result, const struct result *first)
{
    if (result->outcome != OUTCOME_MISS || first->compile_ns == 0)
        return;
    result->finish_ns += result->compile_ns;
    result->compile_ns = first->compile_ns;
    buf_set(&result->log, buf_span(&first->log));
}

static bool compile(struct step *step, struct build *build, struct result *result,
                    struct claim *claim)
{
    /* A header may have changed since the look-up: the key and its standing are this plan's. */
    const bool cacheable = build->uncached.reason == REASON_NONE;
    result->outcome = cacheable ? step->result.outcome : OUTCOME_UNCACHED;
    result->cause = cacheable ? step->result.cause : build->uncached;
    result->replace |= step->result.replace;

    cl_context context = step_context(step);
    /* Nobody is to wait for the background worker, and --force means it. */
    const bool takes_turns =
        !*record_text(step->request, "job") && result->cause.reason != REASON_FORCED;
    if (takes_turns && build_await(build, result, claim))
        return true;

    const struct device_list devices = {&result->device, 1};
    cl_int status = CL_SUCCESS;
    channel_take_output(STDERR_FILENO, &result->output); /* start-up noise */
    cl_program program = build_compile(build, context, devices, &status);
    if (program && step_is_wanted(step))
        build_take(build, context, program, devices, true);
    program_release(program);
    fflush(stdout);
    channel_take_output(STDERR_FILENO, &result->output);
    if (digest_equal(result->key, step->result.key))
        carry_over(result, &step->result);
    if (!step_is_wanted(step))
        return false;
    build_keep(build, result);
    return true;
}

/* A job's application has asked the remote already, and leaves the worker none. */
static bool is_found(const struct build *build, struct result *result)
{
    build_look_up(build, result);
    fetch_build(build);
    return result->outcome == OUTCOME_HIT;
}

bool step_compile(struct step *step)
{
    struct build build = {0};
    struct claim claim = {0};
    bool done = step_plan(step, &build);
    if (done) {
        struct result *result = build.results.at[0];
        done = (record_number(step->request, "look-first") && is_found(&build, result)) ||
               compile(step, &build, result, &claim);
        claim_release(&claim);
        record_add_number(step->reply, "unfinished", build_is_unfinished(&build, result));

        struct buf copy = {0};
        message_write_result(&copy, result);
        need_memory(!copy.failed);
        message_read_result(buf_span(&copy), &step->result);
        buf_free(&copy);
    }
    build_free(&build);
    return done;
}
