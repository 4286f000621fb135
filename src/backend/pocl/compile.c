#include "backend/pocl/compile.h"

#include "backend/driver/driver.h"
#include "backend/pocl/compile_variants.h"
#include "backend/pocl/placeholder.h"
#include "backend/pocl/private_cache.h"
#include "backend/wanted_variants.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/build.h"
#include "os/clock.h"
#include "os/self.h"
#include "serve/serve.h"
#include "vendor/pocl/archive.h"

/* Placeholders may only go into a PoCL cache that is this child's own. */
static bool can_use_placeholders(const struct build *build)
{
    return build->plan->targets[0]->compiles_for_cpu && build->plan->is_executable &&
           private_cache_is_used();
}

/* A load leaves the generic code out under the same conditions. */
static bool leaves_generic_out(const struct step *step)
{
    return can_use_placeholders(&step->build) && !pocl_runs_generic_code() &&
           !step->request.second_try;
}

void pocl_begin_build(struct step *step)
{
    variable_unset(VARIANTS_VARIABLE);
    if (can_use_placeholders(&step->build))
        private_cache_empty();
}

bool pocl_ready_to_take(struct step *step, cl_program program, bool without_generic)
{
    struct build *build = &step->build;
    struct result *result = build->results.at[0];
    if (!program || result->outcome != OUTCOME_MISS)
        return false;
    const struct compilation compilation = driver_compilation(step);
    build_describe(build, &compilation, program);
    if (result->outcome != OUTCOME_MISS || !can_use_placeholders(build))
        return false;

    struct placeholders generic = {0};
    struct cursor cursor = {.rest = buf_span(&result->product.kernels)};
    for (struct span kernel; without_generic && record_next_named(&cursor, "kernel", &kernel);)
        placeholders_put(&generic, record_text(kernel, "name"), span_of(POCL_GENERIC));
    placeholders_leave(&generic);
    return true;
}

/* Variants that the user asks for are compiled at once, so that the entry is stored finished. If
 * that fails, the later steps try again and report it. An application's variants are left to those
 * steps, since its own launches have most likely compiled them. */
static void compile_asked_variants(struct step *step, cl_program program)
{
    const struct span kernels = buf_span(&step->build.results.at[0]->product.kernels);
    struct buf wanted = {0};
    buf_set(&wanted, buf_span(&step->entry.wanted));
    wanted_add_asked(&wanted, kernels, &step->request);
    need_memory(!wanted.failed);
    pocl_compile_variants(step, program, buf_span(&wanted));
    buf_free(&wanted);
}

/* Drops the placeholders from the binary. If its layout is not known, that cannot be done, and a
 * new child must compile the generic code after all. */
static void drop_placeholders(struct step *step)
{
    const struct build *build = &step->build;
    struct result *result = build->results.at[0];
    struct buf *binary = &result->product.binary;
    if (leaves_generic_out(step) && result->outcome == OUTCOME_MISS && binary->size) {
        struct buf light = {0};
        /* This also fails for a program without kernels, which has nothing to drop. */
        if (build->plan->vendor->binary.lighten(buf_span(binary), &light))
            buf_set(binary, buf_span(&light));
        need_memory(!light.failed && !binary->failed);
        buf_free(&light);
        step->reply.start_over = !pocl_archive_is_known(buf_span(binary));
    }
}

/* The application of a job has just run the front end, so the worker need not. Some of PoCL's
 * variables are missing from its own hash, so with any of them set its cache is not relied on. */
static void borrow_front_end(const struct step *step)
{
    const uint64_t slack_ns = 2 * NS_PER_SECOND;
    const struct step_request *request = &step->request;
    const uint64_t compile_ns = step->entry.product.compile_ns;
    if (*request->job && *request->cache && compile_ns && !request->recompiles &&
        !request->has_failed && !device_target(step->device)->has_variables &&
        leaves_generic_out(step))
        private_cache_borrow(request->cache, request->time_ns - slack_ns,
                             request->time_ns + compile_ns + slack_ns);
}

bool pocl_compile(struct step *step)
{
    if (!driver_plan(step))
        return false;
    pocl_begin_build(step);
    borrow_front_end(step);
    if (driver_find(step))
        return driver_end(step);

    cl_program program = driver_build(step);
    if (pocl_ready_to_take(step, program, leaves_generic_out(step)) && !step->request.bounded)
        compile_asked_variants(step, program);
    driver_take(step, program);
    drop_placeholders(step);
    if (!step->reply.start_over)
        driver_store(step);
    return driver_end(step);
}
