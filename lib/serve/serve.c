#include "serve/serve.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "flow/link.h"
#include "jobs/queue.h"
#include "os/clock.h"
#include "serve/account.h"
#include "serve/jobs.h"
#include "serve/look_ahead.h"

/* One call of serve_build. */
struct service {
    struct build *build;
    const struct serving *serving;
    cl_int status;
};

/* ---- Waiting for others ----
 *
 * A crowd is several processes or threads that miss one key at the same time. One of them compiles,
 * and the others wait for its entry.
 *
 * Where that one leaves only a job, the next has the job done at once, and the rest wait a second
 * time. That need not be faster than compiling. So a process gives each such job about as long as
 * the build took, and stops waiting for them once that has cost it a second more than it has saved.
 */

/* What this process may still lose by waiting for jobs. */
static _Atomic(int64_t) credit_ns = NS_PER_SECOND;

static uint64_t patience_for_job(const struct build *build, const struct result *result)
{
    const int64_t credit = atomic_load(&credit_ns);
    const uint64_t worth_ns =
        jobs_peek(build->cache->dir, result->key).compile_ns +
        (credit < (int64_t)NS_PER_SECOND ? (uint64_t)(credit > 0 ? credit : 0) : NS_PER_SECOND);
    return worth_ns < build_patience(build) ? worth_ns : build_patience(build);
}

static bool await_job(struct build *build, struct result *result, struct compile_lock *lock)
{
    const uint64_t start_ns = clock_ns();
    if (build_wait(build, result, lock))
        return true;
    if (!job_is_of_peer(build, result, lock->has_waited))
        return false;

    bool found = false;
    if (!lock->has_file) {
        compile_lock_release(lock);
        found = build_wait(build, result, lock);
    }
    if (!found && lock->has_file && build_patience(build)) {
        job_do_early(build, result, patience_for_job(build, result));
        found = build_find_again(build, result);
    }
    /* If the job has failed, the others are not to wait for this process's own build as well. */
    compile_lock_release(lock);
    atomic_fetch_add(&credit_ns, (found ? (int64_t)result->product.compile_ns : 0) -
                                     (int64_t)(clock_ns() - start_ns));
    return found;
}

/* Returns true if the miss has become a hit. After false, the caller may hold the lock, and must
 * release it once the entry has been stored. */
static bool await_crowd(struct build *build, struct result *result, struct compile_lock *lock)
{
    if (!build_may_wait(build, result))
        return false;
    const struct route route = route_choose(build, WORKER_UNTRIED);
    bool found = false;
    if (route.kind == ROUTE_TAKE_HERE ||
        (route.kind == ROUTE_QUEUE && route.time == JOB_DURING_CALL))
        found = build_wait(build, result, lock);
    else if (route.kind == ROUTE_QUEUE && route.time == JOB_IN_BACKGROUND &&
             atomic_load(&credit_ns) > 0)
        found = await_job(build, result, lock);
    if (found)
        compile_lock_release(lock);
    return found;
}

/* ---- From source to entry ---- */

cl_program serve_compile(struct build *build, const struct compilation *compilation, cl_int *status)
{
    account_compiler(build, RUN_REMARK_COMPILING);
    cl_program program = build_compile(build, compilation, status);
    account_compiler(build, RUN_REMARK_COMPILED);
    return program;
}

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
            done &= job_for_miss(build, *result, time);
    return done;
}

/* Some drivers read a binary from a folder that they share with every process
 * that builds the same source. They can crash while one of those replaces a file there. A unique -D
 * gives the build a folder of its own, but a link takes no -D. */
static bool needs_own_folder(const struct build *build)
{
    return build->plan->vendor->binary.is_in_shared_folder &&
           build->plan->recipe.stage != STAGE_LINK;
}

/* Compiles a second time, in a folder of its own, and takes the binaries from that program. */
static void take_from_copy(struct build *build, const struct compilation *first, cl_program program)
{
    const struct compilation second = {first->context, first->devices, .in_own_folder = true};
    cl_int status = CL_SUCCESS;
    cl_program copy = serve_compile(build, &second, &status);
    if (copy)
        build_take(build, &second, copy);
    else
        build_describe(build, first, program);
    program_release(copy);
    VEC_EACH(result, &build->results)
        if ((*result)->outcome == OUTCOME_FAILED)
            result_uncached(*result, cause_of(REASON_NO_BINARY,
                                              "a second build, for the binary, failed: %s (%d)",
                                              opencl_error_name(status), status));
}

/* Sees to the binaries of a program that has been compiled. Returns the route that has been taken
 * in the end. */
static struct route follow_route(struct build *build, const struct compilation *compilation,
                                 cl_program program, struct route route)
{
    const struct device_list devices = compilation->devices;
    const bool was_queued = route.kind == ROUTE_QUEUE;
    if (route.kind != ROUTE_TAKE_HERE ||
        (build->plan->vendor->binary.can_be_taken && route_has_jobs(build)))
        build_describe(build, compilation, program);
    apply_route(build, devices, &route);
    if (was_queued && !queue_misses(build, devices, route.time)) {
        route = route_choose(build, WORKER_HAS_FAILED);
        apply_route(build, devices, &route);
    }
    if (route.kind != ROUTE_TAKE_HERE)
        return route;
    if (was_queued && needs_own_folder(build) && has_misses(build, devices))
        take_from_copy(build, compilation, program);
    else
        build_take(build, compilation, program);
    return route;
}

static void note_taking_without_tool(const struct build *build, struct result *result)
{
    char cost[160];
    snprintf(cost, sizeof cost,
             "the call waited %" PRIu64
             " ms for the binary, and the entry gets no code for the application's launches",
             result->product.finish_ns / NS_PER_MS);
    job_note_lack_of_tool(build, result, cost);
}

/* Returns the program for `devices`, or NULL if the build fails. Their results are stored, or are
 * left to the worker. */
static cl_program compile_and_store(struct service *service, struct device_list devices,
                                    struct route route)
{
    struct build *build = service->build;
    const struct compilation compilation = {
        service->serving->context, devices, service->serving->program,
        .in_own_folder =
            route.kind == ROUTE_TAKE_HERE && needs_own_folder(build) && has_misses(build, devices)};
    cl_program program = serve_compile(build, &compilation, &service->status);
    if (program)
        route = follow_route(build, &compilation, program, route);
    const bool is_taken = program && route.kind == ROUTE_TAKE_HERE;
    VEC_EACH(result, &build->results) {
        if (((*result)->outcome != OUTCOME_MISS || is_taken) &&
            device_list_find(devices, (*result)->device) < devices.count)
            build_store(build, *result, NULL);
        if (is_taken && route.lacks_tool && is_to_be_stored(*result, devices))
            note_taking_without_tool(build, *result);
    }
    return program;
}

/* ---- The whole build ---- */

/* An object is loaded only if a link needs it. */
static bool is_found_object(const struct build *build)
{
    return build->plan->recipe.stage == STAGE_COMPILE && build_has_binaries(build);
}

static cl_program load_found(struct service *service)
{
    struct build *build = service->build;
    if (is_found_object(build))
        return NULL;
    cl_program program =
        build_load(build, service->serving->context, service->serving->arguments, &service->status);
    VEC_EACH(result, &build->results)
        job_inherit_launches(build, *result);
    return program;
}

/* Returns one device for each missing target, so that the other devices can be loaded. The list is
 * empty if that would save nothing, or if a missing target will yield no binary. */
static struct device_list devices_to_compile_apart(struct service *service,
                                                   const struct route *route, struct cause *why_not)
{
    struct build *build = service->build;
    struct device_list missing = {
        arena_alloc(&build->arena, build->plan->devices.count * sizeof(cl_device_id)), 0};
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
    const bool all_or_none = service->serving->program ||
                             build->plan->recipe.stage != STAGE_BUILD ||
                             (route->kind == ROUTE_QUEUE && route->time != JOB_DURING_CALL);
    if (all_or_none)
        because(why_not, REASON_OTHER_DEVICE, "another device of this build was not cached");
    else if (route->kind == ROUTE_UNCACHED)
        *why_not = route->cause;
    if (all_or_none || missing.count == build->plan->devices.count || route->kind == ROUTE_UNCACHED)
        missing.count = 0;
    return missing;
}

static cl_program refuse_to_compile(struct service *service)
{
    service->status = CL_COMPILER_NOT_AVAILABLE;
    VEC_EACH(each, &service->build->results) {
        struct result *result = *each;
        if (result->outcome == OUTCOME_HIT)
            continue;
        result->product.compile_ns = result->product.finish_ns = 0;
        result_failed(
            result, service->status,
            cause_of(REASON_CACHE_ONLY, "compiling is not allowed, and %s", result->cause.text));
        build_store(service->build, result, NULL);
    }
    return NULL;
}

static cl_program serve_unit(struct build *unit, void *context, cl_int *status)
{
    return serve_build(unit, &(struct serving){.context = context}, status);
}

static cl_program compile_what_is_missing(struct service *service)
{
    struct build *build = service->build;
    cl_program program = NULL;
    if (build->cache->cache_only)
        return refuse_to_compile(service);
    link_make_units(build, serve_unit, service->serving->context);

    /* A program cannot mix binaries and source. So compile what is missing on its own, and load
     * the new binaries together with the cached ones. */
    struct cause cause;
    struct route route = route_choose(build, WORKER_UNTRIED);
    const struct device_list missing = devices_to_compile_apart(service, &route, &cause);
    if (missing.count) {
        cl_program part = compile_and_store(service, missing, route);
        if (!part)
            return NULL;
        program_release(part);
        program = load_found(service);
        if (program)
            return program;
        because(&cause, REASON_OTHER_DEVICE, "another device of this build has no usable binary");
        route = route_choose(build, WORKER_UNTRIED);
    }
    build_drop_binaries(build, &cause);
    return compile_and_store(service, build->plan->devices, route);
}

static cl_program compile_once(struct service *service)
{
    struct build *build = service->build;
    struct compile_lock lock = {0};
    bool found = false;
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_HIT)
            continue;
        if (build->cache->cache_only || !await_crowd(build, *result, &lock))
            break;
        found = true;
    }
    cl_program program = found ? load_found(service) : NULL;
    if (!program && !is_found_object(build))
        program = compile_what_is_missing(service);
    compile_lock_release(&lock);
    return program;
}

/* Puts the logs of a link's units before its own. */
static void join_unit_logs(struct build *build, struct result *result)
{
    struct buf joined = {0};
    for (size_t i = 0; i < build->input_count; i++) {
        struct build *unit = build->inputs[i].unit;
        const struct result *own = build_result(unit, result->device);
        /* After a hit of the link, its units have not been looked at. */
        if (result->outcome == OUTCOME_HIT && own->search.next_location == 0)
            build_find(unit, FIND_HERE);
        const struct span log = buf_span(&own->product.log);
        if (span_trim(log).size)
            buf_printf(&joined, "%s:\n%s%s",
                       unit->plan->recipe.file ? unit->plan->recipe.file : "a source in memory",
                       log.data, span_ends(log, "\n") ? "" : "\n");
    }
    buf_add(&joined, buf_span(&result->product.log));
    buf_free(&result->product.log);
    result->product.log = joined;
}

static void conclude(struct build *build)
{
    VEC_EACH(result, &build->results) {
        const bool is_portable = result_is_portable(*result);
        struct result *own = is_portable ? build_store_local_copy(build, *result) : *result;
        if (own && !job_for_unfinished(build, own))
            job_note_lack_of_tool(build, *result,
                                  "the entry stays unfinished, so the driver still compiles after "
                                  "a hit, unless its own cache has the code");
        if (own && is_portable)
            product_free(&own->product);
        if ((*result)->outcome == OUTCOME_MISS)
            job_for_push(build, *result);
    }
    account_build(build);
    VEC_EACH(result, &build->results)
        if (build->plan->recipe.unit_count)
            join_unit_logs(build, *result);
}

cl_program serve_build(struct build *build, const struct serving *serving, cl_int *status)
{
    struct service service = {build, serving, CL_SUCCESS};
    build_find(build, SERVE_SCOPE);
    look_ahead_follow(build);
    cl_program program = load_found(&service);
    if (!program && !is_found_object(build))
        program = compile_once(&service);
    *status = service.status;
    conclude(build);
    return program;
}

cl_program serve_without_compiler(struct build *build, const struct serving *serving,
                                  cl_int *status)
{
    struct service service = {build, serving, CL_SUCCESS};
    build_find(build, SERVE_SCOPE);
    cl_program program = load_found(&service);
    *status = service.status;
    if (program)
        conclude(build);
    return program;
}
