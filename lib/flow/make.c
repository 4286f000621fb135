#include "flow/make.h"

#include "flow/compile.h"
#include "flow/keep.h"
#include "flow/queue.h"

static bool is_to_be_stored(const struct result *result, struct device_list devices)
{
    return result->outcome == OUTCOME_MISS &&
           device_list_find(devices, result->device) < devices.count;
}

static bool has_misses(const struct build *build, struct device_list devices)
{
    bool found = false;
    VEC_EACH(result, &build->results)
        found |= is_to_be_stored(*result, devices);
    return found;
}

/* Passes on what the route has to say of the misses. */
static void apply_route(struct build *build, struct device_list devices, const struct route *route)
{
    VEC_EACH(each, &build->results) {
        struct result *result = *each;
        if (!is_to_be_stored(result, devices))
            continue;
        if (route->kind == ROUTE_UNCACHED)
            result_uncached(result, route->cause);
        else if (route->cause.reason != REASON_NONE && result->cause.reason == REASON_ABSENT)
            result_miss(result, route->cause);
    }
}

static bool queue_misses(struct build *build, struct device_list devices, enum job_time time)
{
    bool done = true;
    VEC_EACH(result, &build->results)
        if (is_to_be_stored(*result, devices))
            done &= queue_miss(build, *result, time);
    return done;
}

/* A driver whose binaries can be torn reads them from a folder that it shares with every process
 * that builds the same source. It can crash while one of those replaces a file there. A unique -D
 * gives the build a folder of its own, but a link takes no -D. */
static bool needs_own_folder(const struct build *build)
{
    return build_vendor(build)->binary_is_torn && !build->cache->own_tool &&
           build->recipe.stage != STAGE_LINK;
}

/* Compiles a second time, in a folder of its own, and takes the binaries from that program. */
static void take_from_copy(struct run *run, cl_program program, struct device_list devices)
{
    struct build *build = run->build;
    cl_program own = build->recipe.program;
    cl_int status = CL_SUCCESS;
    build->recipe.program = NULL;
    build->unique_salt = true;
    cl_program copy = build_compile(build, run->context, devices, &status);
    build->unique_salt = false;
    build->recipe.program = own;
    build_take(build, run->context, copy ? copy : program, devices, copy != NULL);
    program_release(copy);
    VEC_EACH(each, &build->results) {
        struct result *result = *each;
        if (result->outcome != OUTCOME_FAILED)
            continue;
        result_uncached(result, cause_of(REASON_NO_BINARY,
                                         "a second build, for the binary, failed: %s (%d)",
                                         opencl_error_name(status), status));
    }
}

static void make_without_device(struct run *run)
{
    struct build *build = run->build;
    run->status = build_compile_without_device(build);
    if (!build->policy->before_store || build->policy->before_store(build))
        build_keep(build, build->results.at[0]);
}

/* Sees to the binaries of a program that has been compiled. Returns whether this process has taken
 * them. */
static bool follow_route(struct run *run, cl_program program, struct device_list devices,
                         struct route route)
{
    struct build *build = run->build;
    const bool was_queued = route.kind == ROUTE_QUEUE;
    if (route.kind != ROUTE_TAKE_HERE ||
        (build_vendor(build)->can_take_binary && route_has_jobs(build))) {
        build_take(build, run->context, program, devices, false);
        VEC_EACH(result, &build->results)
            if (is_to_be_stored(*result, devices))
                binary_can_be_taken(*result);
    }
    apply_route(build, devices, &route);
    if (was_queued && !queue_misses(build, devices, route.time)) {
        route = route_choose(build, WORKER_HAS_FAILED);
        apply_route(build, devices, &route);
    }
    if (route.kind != ROUTE_TAKE_HERE ||
        (build->policy->before_take && !build->policy->before_take(build, program)))
        return false;
    if (was_queued && needs_own_folder(build) && has_misses(build, devices))
        take_from_copy(run, program, devices);
    else
        build_take(build, run->context, program, devices, true);
    return true;
}

cl_program run_make(struct run *run, struct device_list devices, struct route route)
{
    struct build *build = run->build;
    const struct policy *policy = build->policy;
    if (policy->compiler) {
        make_without_device(run);
        return NULL;
    }
    build->unique_salt =
        route.kind == ROUTE_TAKE_HERE && needs_own_folder(build) && has_misses(build, devices);
    cl_program program = build_compile(build, run->context, devices, &run->status);
    build->unique_salt = false;
    const bool takes = program && follow_route(run, program, devices, route);
    if (policy->before_store && !policy->before_store(build))
        return program;
    VEC_EACH(result, &build->results) {
        const enum outcome outcome = (*result)->outcome;
        const bool has_news = outcome == OUTCOME_MISS ? takes : outcome != OUTCOME_HIT;
        if (has_news && device_list_find(devices, (*result)->device) < devices.count)
            build_keep(build, *result);
    }
    return program;
}
