#include "build/build.h"

#include "base/clock.h"
#include "build/driver_options.h"
#include "build/fetch.h"
#include "build/link.h"
#include "build/queue.h"
#include "driver/kernels.h"
#include "driver/program.h"

struct run {
    struct build *build;
    cl_context context;
    struct device_list all;
    cl_int status;
    bool needs_no_program; /* a compile has hit */
};

static size_t count_missing(const struct build *build)
{
    size_t missing = 0;
    VEC_EACH(result, &build->results)
        missing += (*result)->binary.size == 0;
    return missing;
}

/* Turns every result that has a binary into one that the source must serve. */
static void forgo_binaries(struct build *build, const struct cause *cause)
{
    VEC_EACH(result, &build->results) {
        if ((*result)->binary.size == 0)
            continue;
        buf_free(&(*result)->binary);
        (*result)->outcome = OUTCOME_UNCACHED;
        (*result)->cause = *cause;
    }
}

/* What the driver is given for a result. `light` holds it if it is a copy. */
static struct span binary_to_load(const struct result *result, struct buf *light)
{
    const struct target *target = result->target;
    if (result->cubin.size)
        return buf_span(&result->cubin);
    const bool lightened = target->vendor->lighten_binary && target->compiles_for_cpu &&
                           !target->has_variables &&
                           target->vendor->lighten_binary(buf_span(&result->binary), light);
    return buf_span(lightened ? light : &result->binary);
}

static cl_program load(struct run *run, struct device_list devices)
{
    struct build *build = run->build;
    const uint64_t start = clock_ns();
    struct driver_options options;
    cl_program program = NULL;
    const bool ready = driver_options_open(&options, build, false);
    struct span *binaries = arena_alloc(&options.arena, devices.count * sizeof *binaries);
    struct buf *copies = arena_alloc(&options.arena, devices.count * sizeof *copies);
    run->status = CL_OUT_OF_HOST_MEMORY;
    if (ready && binaries && copies) {
        for (cl_uint i = 0; i < devices.count; i++)
            binaries[i] = binary_to_load(build_result(build, devices.at[i]), &copies[i]);
        const struct vendor *vendor = build->results.at[0]->target->vendor;
        program =
            build_makes_executable(build)
                ? program_load(run->context, vendor, devices, binaries, options.text, &run->status)
                : program_load_object(run->context, vendor, devices, binaries, &run->status);
        for (cl_uint i = 0; i < devices.count; i++)
            buf_free(&copies[i]);
    }
    driver_options_close(&options);
    build->load_ns += clock_ns() - start;
    return program;
}

/* After a failed load: falls back on the driver's own binaries. False if those were tried. */
static bool forgo_cubins(struct build *build)
{
    bool found = false;
    VEC_EACH(result, &build->results) {
        found |= (*result)->cubin.size > 0;
        (*result)->has_no_cubin |= (*result)->cubin.size > 0;
        buf_free(&(*result)->cubin);
    }
    return found;
}

/* A refused entry is compiled and stored anew, once. If the driver refuses that one too, it
 * refuses its own work, and further builds go to the source without storing. */
static void pass_over(struct run *run, struct result *result)
{
    const bool again = result->was_refused;
    because(&result->cause, REASON_REFUSED, "the driver refused the stored binary%s: %s (%d)",
            again ? ", as it did the one before" : "", opencl_error_name(run->status), run->status);
    result->replace = true;
    if (!build_look_up(run->build, result) && again)
        result->outcome = OUTCOME_UNCACHED;
}

/* After a failed load: finds out whose binary it was. False when no single one is to blame. */
static bool pass_over_refused(struct run *run)
{
    bool found = false;
    VEC_EACH(each, &run->build->results) {
        struct result *result = *each;
        cl_program alone =
            run->all.count > 1 ? load(run, (struct device_list){&result->device, 1}) : NULL;
        if (!alone && result->outcome == OUTCOME_HIT) {
            pass_over(run, result);
            found = true;
        }
        program_release(alone);
    }
    return found;
}

static bool wants_argument_info(const struct build *build)
{
    bool wanted = build->options.argument_info;
    for (size_t i = 0; i < build->recipe.input_count; i++)
        wanted |=
            build->recipe.inputs[i].unit && build->recipe.inputs[i].unit->options.argument_info;
    return wanted;
}

/* NULL when some binary is missing or will not do. The results then say what to compile. */
static cl_program load_all(struct run *run)
{
    struct build *build = run->build;
    struct cause cause;
    run->needs_no_program = build->recipe.stage == STAGE_COMPILE && count_missing(build) == 0;
    if (run->needs_no_program)
        run->status = CL_SUCCESS;
    while (!run->needs_no_program && count_missing(build) == 0) {
        cl_program program = load(run, run->all);
        /* The layer can answer for arguments itself. */
        if (program &&
            (!wants_argument_info(build) || build->recipe.door == DOOR_LAYER || build->sourceless ||
             kernels_tell_arguments(program, buf_span(&build->results.at[0]->kernels))))
            return program;
        if (program) {
            program_release(program);
            because(&cause, REASON_ARGUMENT_INFO,
                    "-cl-kernel-arg-info was asked for, and this driver drops it from binaries");
            forgo_binaries(build, &cause);
        } else if (!forgo_cubins(build) && !pass_over_refused(run)) {
            because(&cause, REASON_REFUSED,
                    "the driver refused to load the binaries for these devices");
            forgo_binaries(build, &cause);
        }
    }
    return NULL;
}

/* Whether all that must be stored has been left to a worker. */
static bool queue_misses(struct build *build)
{
    bool all = true;
    VEC_EACH(result, &build->results)
        all = all && ((*result)->outcome != OUTCOME_MISS || queue_miss(build, *result));
    return all;
}

static cl_program compile_and_keep(struct run *run, struct device_list devices)
{
    struct build *build = run->build;
    cl_program program = build_compile(build, run->context, devices, &run->status);
    bool queued = false;
    if (program && queue_is_open(build)) {
        build_take(build, run->context, program, devices, false);
        queued = queue_misses(build);
    }
    if (program && !queued)
        build_take(build, run->context, program, devices, true);
    VEC_EACH(result, &build->results)
        if ((*result)->outcome > (queued ? OUTCOME_MISS : OUTCOME_HIT) &&
            device_list_find(devices, (*result)->device) < devices.count)
            build_keep(build, *result);
    return program;
}

/* The devices to compile for if all others are to be loaded: one for each missing target. Empty
 * when that saves nothing, or a missing target will yield no binary. */
static struct device_list plan_partial(struct run *run, struct cause *why_not)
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
    const bool all_or_none =
        build->recipe.program || build->recipe.stage != STAGE_BUILD || queue_is_open(build);
    if (all_or_none)
        because(why_not, REASON_OTHER_DEVICE, "another device of this build was not cached");
    if (all_or_none || missing.count == run->all.count || !cache_can_store(build->cache, why_not))
        missing.count = 0;
    return missing;
}

static cl_program refuse_to_compile(struct run *run)
{
    run->status = CL_COMPILER_NOT_AVAILABLE;
    VEC_EACH(each, &run->build->results) {
        struct result *result = *each;
        const struct cause cause = result->cause;
        if (result->outcome == OUTCOME_HIT)
            continue;
        result->outcome = OUTCOME_FAILED;
        result->error = run->status;
        result->compile_ns = result->finish_ns = 0;
        because(&result->cause, REASON_CACHE_ONLY, "compiling is not allowed, and %s", cause.text);
        build_keep(run->build, result);
    }
    return NULL;
}

static cl_program compile_what_is_missing(struct run *run)
{
    struct build *build = run->build;
    cl_program program = NULL;
    if (build->cache->cache_only)
        return refuse_to_compile(run);

    /* A program cannot mix binaries and source. So compile what is missing on its own, and load
     * the new binaries together with the cached ones. */
    struct cause cause;
    const struct device_list missing = plan_partial(run, &cause);
    if (missing.count) {
        cl_program part = compile_and_keep(run, missing);
        if (!part)
            return NULL;
        program_release(part);
        program = load_all(run);
        if (program)
            return program;
        because(&cause, REASON_OTHER_DEVICE, "another device of this build has no usable binary");
    }
    forgo_binaries(build, &cause);
    return compile_and_keep(run, run->all);
}

/* It claims one result at most, and a link before its units, so no two builds wait for each other.
 * A miss that is left to a worker would store nothing for others to find. */
static cl_program compile_once(struct run *run)
{
    struct build *build = run->build;
    struct claim claim = {0};
    bool found = false;
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_HIT)
            continue;
        if (build->cache->cache_only || queue_is_open(build) ||
            !build_await(build, *result, &claim))
            break;
        found = true;
    }
    cl_program program = found ? load_all(run) : NULL;
    if (!program && !run->needs_no_program)
        program = compile_what_is_missing(run);
    claim_release(&claim);
    return program;
}

static cl_program serve(struct build *build, cl_context context, bool may_compile, cl_int *status)
{
    struct run run = {.build = build, .context = context};
    run.all.at = arena_alloc(&build->arena, build->devices.count * sizeof(cl_device_id));
    if (!run.all.at) {
        *status = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    VEC_EACH(device, &build->devices)
        run.all.at[run.all.count++] = device->id;

    VEC_EACH(result, &build->results)
        build_look_up(build, *result);
    const uint64_t start = clock_ns();
    fetch_build(build);
    build->load_ns += clock_ns() - start;
    cl_program program = load_all(&run);
    if (!program && !run.needs_no_program && may_compile)
        program = compile_once(&run);
    *status = run.status;
    if (!program && !may_compile)
        return NULL;
    VEC_EACH(result, &build->results) {
        queue_unfinished(build, *result);
        if ((*result)->outcome == OUTCOME_MISS)
            queue_push(build, *result);
    }
    /* The tool counts in its first process. */
    if (build->recipe.door != DOOR_TOOL)
        build_account(build);
    link_join_logs(build);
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
