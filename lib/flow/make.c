#include "flow/make.h"

#include "flow/compile.h"
#include "flow/keep.h"
#include "flow/queue.h"

static bool is_to_be_stored(const struct result *result, struct device_list devices)
{
    return result->outcome == OUTCOME_MISS &&
           device_list_find(devices, result->device) < devices.count;
}

static void give_up_misses(struct build *build, struct device_list devices,
                           const struct cause *cause)
{
    VEC_EACH(result, &build->results) {
        if (!is_to_be_stored(*result, devices))
            continue;
        result_uncached(*result, *cause);
    }
}

/* Returns whether this process is to take the binaries after all. */
static bool queue_misses(struct build *build, struct device_list devices)
{
    bool handed_back = false;
    const struct result *harmful = NULL;
    VEC_EACH(result, &build->results) {
        const enum handing handing =
            is_to_be_stored(*result, devices) ? queue_miss(build, *result) : HANDED_OVER;
        handed_back |= handing == HANDED_BACK;
        harmful = handing == HANDED_NOWHERE ? *result : harmful;
    }
    if (handed_back && harmful)
        give_up_misses(build, devices, &harmful->cause);
    return handed_back && !harmful;
}

/* A driver whose binaries can be torn reads them from a folder that it shares with every process
 * that builds the same source. It can crash while one of those replaces a file there. A unique -D
 * gives the build a folder of its own, but a link takes no -D. */
static bool can_have_own_folder(const struct build *build)
{
    return build_vendor(build)->binary_is_torn && !build->cache->own_tool &&
           build->recipe.stage != STAGE_LINK;
}

/* Whether it is likely that the application will take a binary. After an attempt that has stored
 * nothing, the driver's own cache is worth more. */
static bool expects_to_take(struct build *build, struct device_list devices)
{
    struct cause unused;
    bool wanted = false;
    VEC_EACH(result, &build->results)
        wanted |= is_to_be_stored(*result, devices) && cache_can_store(build->cache, &unused) &&
                  !file_exists(
                      store_path(&build->arena, build->cache->dir, (*result)->key, ITEM_UNCACHED));
    return wanted && (!queue_takes_misses(build) || queue_has_nobody(build));
}

/* Compiles a second time, in a folder of its own, and takes the binaries from that program. */
static void take_from_copy(struct run *run, struct device_list devices)
{
    struct build *build = run->build;
    cl_program own = build->recipe.program;
    cl_int status = CL_SUCCESS;
    build->recipe.program = NULL;
    build->unique_salt = true;
    cl_program copy = build_compile(build, run->context, devices, &status);
    build->unique_salt = false;
    build->recipe.program = own;
    if (copy)
        build_take(build, run->context, copy, devices, true);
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

static bool has_misses(const struct build *build, struct device_list devices)
{
    struct cause unused;
    bool found = false;
    VEC_EACH(result, &build->results)
        found |= is_to_be_stored(*result, devices);
    return found && cache_can_store(build->cache, &unused);
}

static void make_without_device(struct run *run)
{
    struct build *build = run->build;
    run->status = build_compile_without_device(build);
    if (!build->policy->before_store || build->policy->before_store(build))
        build_keep(build, build->results.at[0]);
}

cl_program run_make(struct run *run, struct device_list devices)
{
    struct build *build = run->build;
    const struct policy *policy = build->policy;
    if (policy->compiler) {
        make_without_device(run);
        return NULL;
    }
    const bool has_own_folder = can_have_own_folder(build) && expects_to_take(build, devices);
    build->unique_salt = has_own_folder;
    cl_program program = build_compile(build, run->context, devices, &run->status);
    build->unique_salt = false;
    bool takes = program != NULL;
    if (program && queue_takes_misses(build)) {
        build_take(build, run->context, program, devices, false);
        takes = queue_misses(build, devices);
    }
    if (takes && policy->before_take)
        takes = policy->before_take(build, program);
    if (takes && !has_own_folder && can_have_own_folder(build) && has_misses(build, devices)) {
        take_from_copy(run, devices);
        if (build->results.at[0]->product.kernels.size == 0)
            build_take(build, run->context, program, devices, false);
    } else if (takes) {
        build_take(build, run->context, program, devices, true);
    }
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
