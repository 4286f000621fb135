#include "backend/driver/driver.h"

#include <stdio.h>

#include "backend/assumptions.h"
#include "backend/driver/recorded_paths.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/link.h"
#include "flow/look_up.h"
#include "flow/run.h"
#include "pack/offers.h"
#include "pool/channel.h"
#include "target/device_macros.h"

static const char *macro_value(const void *data, struct span name, struct span all_names)
{
    const struct build *build = data;
    const struct step *step = build->policy->data;
    return step->family->macro
               ? step->family->macro(build, name, all_names)
               : device_macro(&tool.arena, step->device->id, device_target(step->device), name);
}

/* An entry for an architecture must say which devices it serves. */
static bool fit_to_architecture(struct build *build)
{
    struct step *step = build->policy->data;
    struct result *result = build->results.at[0];
    struct mentions mentions = {0};
    struct error why;
    if (!step->family || result->outcome != OUTCOME_MISS)
        return true;
    if (!build->is_module)
        mentions_add_scan(&mentions, &build->scan, buf_span(&result->key_fields));
    if (!mentions_are_complete(
            &mentions, offer_compilers(result->target->aim, result->target->vendor), &why) ||
        !assumptions_write(&result->product.assumes, &mentions, macro_value, build, &why) ||
        (step->family->adapt && build_makes_executable(build) &&
         !step->family->adapt(build, step_context(step), &why)))
        result_uncached(result, cause_of(REASON_NOT_PORTABLE, "%s", why.text));
    mentions_free(&mentions);
    return true;
}

bool driver_plan(struct step *step)
{
    const struct step_request *request = &step->request;
    struct build *build = &step->build;
    struct recipe recipe = recipe_read(buf_span(&request->recipe), &build->arena);
    link_read_inputs(buf_span(&request->inputs), device_target(step->device)->digest, &build->arena,
                     &recipe);
    /* An application's entry is to be the same whichever process makes it. Nobody waits for the
     * worker, which may be slowed down on purpose. */
    step->policy = (struct policy){.has_time = recipe.door == DOOR_TOOL,
                                   .entry_only = true,
                                   .recompiles = request->recompiles,
                                   .never_waits = request->recompiles || *request->job,
                                   .before_take = driver_before_take,
                                   .before_store = driver_before_store,
                                   .compiler = step->family ? step->family->compiler : NULL,
                                   .data = step,
                                   .for_units = &step->unit_policy};
    step->unit_policy = policy_of_tool;
    step->unit_policy.before_store = fit_to_architecture;
    step->unit_policy.compiler = step->policy.compiler;
    step->unit_policy.entry_only = step->policy.compiler != NULL;
    step->unit_policy.data = step;
    struct error *fault = &step->reply.fault;
    const cl_int status = build_plan_target(
        build, tool_cache(), &step->policy, &recipe,
        (struct build_target){device_target(step->device), step->device->id}, NULL);
    if (status != CL_SUCCESS)
        return fail(fault, FAULT_SYSTEM, "device %s cannot be examined: %s", step->device->label,
                    opencl_error_name(status));
    if (request->time_ns)
        build->time_ns = request->time_ns;
    const bool has_key = digest_equal(build->results.at[0]->key, step->entry.key);
    if (!request->same_key)
        return true;
    if (build->uncached.reason != REASON_NONE)
        return fail(fault, FAULT_INVALID, "%s", build->uncached.text);
    return has_key || fail(fault, FAULT_INVALID, "a header has changed or gone since the build");
}

bool driver_before_take(struct build *build, cl_program program)
{
    (void)program;
    return step_is_wanted(build->policy->data);
}

bool driver_before_store(struct build *build)
{
    struct step *step = build->policy->data;
    struct result *result = build->results.at[0];
    struct product *product = &result->product;
    const struct product *first = &step->entry.product;
    fflush(stdout);
    channel_take_output(FILE_STDERR, &product->output);
    recorded_paths_restore(build);
    fit_to_architecture(build);
    /* Only the first build of a source is cold. The worker may find it in the driver's cache, so
     * the application's time and log are the ones to keep. */
    if (result->outcome == OUTCOME_MISS && first->compile_ns &&
        digest_equal(result->key, step->entry.key)) {
        product->finish_ns += product->compile_ns;
        product->compile_ns = first->compile_ns;
        buf_set(&product->log, buf_span(&first->log));
    }
    return step_is_wanted(step);
}

bool driver_run(struct step *step)
{
    struct build *build = &step->build;
    struct result *result = build->results.at[0];
    struct entry_state *entry = &step->entry;
    if (entry->outcome == OUTCOME_MISS)
        result_miss(result, entry->cause);
    result->search =
        (struct search){.replace = entry->replace, .was_asked_for = step->request.asked_remote};
    /* A hit needs no context. */
    if (!build_find(build)) {
        cl_context context = step_context(step);
        cl_int status = CL_SUCCESS;
        channel_take_output(FILE_STDERR, &result->product.output); /* the driver's greetings */
        program_release(build_run(build, context, &status));
    }

    entry->key = result->key;
    entry->outcome = result->outcome;
    entry->cause = result->cause;
    entry->replace = result->search.replace;
    entry->unfinished = build_is_unfinished(build, result);
    product_free(&entry->product);
    entry->product = result->product;
    result->product = (struct product){0};
    product_free_code(&entry->product);
    return step->reply.fault.fault == FAULT_NONE;
}

bool driver_compile(struct step *step)
{
    return driver_plan(step) && driver_run(step);
}

const struct backend backend_driver = {.vendor = "", .compile = driver_compile};
