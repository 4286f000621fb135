#include "flow/run.h"

#include "flow/account.h"
#include "flow/crowd.h"
#include "flow/fetch.h"
#include "flow/keep.h"
#include "flow/link.h"
#include "flow/look_ahead.h"
#include "flow/look_up.h"
#include "flow/make.h"
#include "flow/portable.h"
#include "flow/queue.h"
#include "os/clock.h"

/* Returns one device for each missing target, so that the other devices can be loaded. The list is
 * empty if that would save nothing, or if a missing target will yield no binary. */
static struct device_list plan_partial(struct run *run, const struct route *route,
                                       struct cause *why_not)
{
    struct build *build = run->build;
    struct device_list missing = {arena_alloc(&build->arena, run->all.count * sizeof(cl_device_id)),
                                  0};
    because_memory(why_not);
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_UNCACHED) {
            *why_not = (*result)->cause;
            return (struct device_list){0};
        }
        if (missing.at && (*result)->outcome == OUTCOME_MISS)
            missing.at[missing.count++] = (*result)->device;
    }
    /* The application's own program must be the one that fails, and is built for all or none. And
     * a miss that is left to a worker has no binary to load. */
    const bool all_or_none = build->recipe.program || build->recipe.stage != STAGE_BUILD ||
                             (route->kind == ROUTE_QUEUE && route->time != JOB_DURING_CALL);
    if (all_or_none)
        because(why_not, REASON_OTHER_DEVICE, "another device of this build was not cached");
    else if (route->kind == ROUTE_UNCACHED)
        *why_not = route->cause;
    if (all_or_none || missing.count == run->all.count || route->kind == ROUTE_UNCACHED)
        missing.count = 0;
    return missing;
}

static cl_program refuse_to_compile(struct run *run)
{
    run->status = CL_COMPILER_NOT_AVAILABLE;
    VEC_EACH(each, &run->build->results) {
        struct result *result = *each;
        if (result->outcome == OUTCOME_HIT)
            continue;
        result->product.compile_ns = result->product.finish_ns = 0;
        result_failed(
            result, run->status,
            cause_of(REASON_CACHE_ONLY, "compiling is not allowed, and %s", result->cause.text));
        build_keep(run->build, result);
    }
    return NULL;
}

/* A link's units are builds of their own, which may hit. The first that fails ends the link. */
static void run_units(const struct run *run)
{
    const struct recipe *recipe = &run->build->recipe;
    for (size_t i = 0; i < recipe->input_count && recipe->inputs[i].unit; i++) {
        struct link_input *input = &recipe->inputs[i];
        const uint64_t start = clock_ns();
        input->unit->waited_ns = run->build->waited_ns;
        input->program = build_run(input->unit, run->context, &input->unit_status);
        run->build->waited_ns = input->unit->waited_ns;
        input->unit_ns = clock_ns() - start;
        if (input->unit_status != CL_SUCCESS)
            return;
    }
}

static cl_program compile_what_is_missing(struct run *run)
{
    struct build *build = run->build;
    cl_program program = NULL;
    if (build->cache->cache_only)
        return refuse_to_compile(run);
    run_units(run);

    /* A program cannot mix binaries and source. So compile what is missing on its own, and load
     * the new binaries together with the cached ones. */
    struct cause cause;
    struct route route = route_choose(build, WORKER_UNTRIED);
    const struct device_list missing = plan_partial(run, &route, &cause);
    if (missing.count) {
        cl_program part = run_make(run, missing, route);
        if (!part)
            return NULL;
        program_release(part);
        program = run_load(run);
        if (program)
            return program;
        because(&cause, REASON_OTHER_DEVICE, "another device of this build has no usable binary");
        route = route_choose(build, WORKER_UNTRIED);
    }
    forgo_binaries(build, &cause);
    return run_make(run, run->all, route);
}

/* A build locks at most one key, and a link locks its own before those of its units. So no two
 * builds can wait for each other. */
static cl_program compile_once(struct run *run)
{
    struct build *build = run->build;
    struct compile_lock lock = {0};
    bool found = false;
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_HIT)
            continue;
        if (build->cache->cache_only || build->policy->never_waits ||
            !crowd_await(build, *result, &lock))
            break;
        found = true;
    }
    cl_program program = found ? run_load(run) : NULL;
    if (!program && !run->needs_no_program)
        program = compile_what_is_missing(run);
    compile_lock_release(&lock);
    return program;
}

/* Puts the logs of a link's units before its own. */
static void join_logs(struct build *build, struct result *result)
{
    struct buf joined = {0};
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        const struct build *unit = build->recipe.inputs[i].unit;
        struct result *own = unit ? build_result(unit, result->device) : NULL;
        /* After a hit of the link, its units have not been looked at. */
        if (own && result->outcome == OUTCOME_HIT && own->search.next_location == 0)
            build_look_up(unit, own);
        if (own && span_trim(buf_span(&own->product.log)).size)
            buf_printf(&joined, "%s:\n%s%s",
                       unit->recipe.file ? unit->recipe.file : "a source in memory",
                       buf_text(&own->product.log),
                       span_ends(buf_span(&own->product.log), "\n") ? "" : "\n");
    }
    buf_add(&joined, buf_span(&result->product.log));
    buf_free(&result->product.log);
    result->product.log = joined;
}

bool build_find(struct build *build)
{
    bool found = true;
    VEC_EACH(result, &build->results)
        if (!build_look_up(build, *result)) {
            (*result)->search.offers_tried = 0;
            portable_find(build, *result);
        }
    const uint64_t start = clock_ns();
    if (!build->policy->recompiles)
        fetch_build(build);
    build->load_ns += clock_ns() - start;
    VEC_EACH(result, &build->results)
        found &= (*result)->outcome == OUTCOME_HIT;
    return found;
}

static void conclude(struct build *build)
{
    VEC_EACH(result, &build->results) {
        if (result_is_portable(*result))
            portable_finish(build, *result);
        else
            queue_unfinished(build, *result);
        if ((*result)->outcome == OUTCOME_MISS)
            queue_push(build, *result);
    }
    if (build->policy->counts)
        build_account(build);
    VEC_EACH(result, &build->results)
        if (build->recipe.unit_count)
            join_logs(build, *result);
}

static cl_program serve(struct build *build, cl_context context, bool may_compile, cl_int *status)
{
    struct run run = {build, context, .all = build_devices(build, &build->arena)};
    *status = CL_OUT_OF_HOST_MEMORY;
    if (run.all.count == 0)
        return NULL;
    build_find(build);
    if (may_compile)
        look_ahead_follow(build);
    cl_program program = run_load(&run);
    if (!program && !run.needs_no_program && may_compile)
        program = compile_once(&run);
    *status = run.status;
    if ((program || may_compile) && !build->policy->entry_only)
        conclude(build);
    return program;
}

cl_program build_run(struct build *build, cl_context context, cl_int *status)
{
    return serve(build, context, true, status);
}

cl_program build_load(struct build *build, cl_context context, cl_int *status)
{
    return serve(build, context, false, status);
}
