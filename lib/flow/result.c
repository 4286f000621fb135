/* Reading a plan, and keeping the results of a build. No other code sets their outcomes. */
#include "flow/stages.h"

const char *plan_label(const struct plan *plan, struct arena *arena)
{
    const char *label = plan->recipe.label ? plan->recipe.label : plan->recipe.file;
    for (size_t i = 0; i < plan->recipe.unit_count; i++)
        if (plan->recipe.units[i].file)
            label = arena_printf(arena, "%s%s%s", label ? label : "", label ? " + " : "",
                                 plan->recipe.units[i].file);
    return label;
}

bool plan_targets_are_certain(const struct plan *plan, struct cause *cause)
{
    bool are_certain = true;
    for (cl_uint i = 0; i < plan->devices.count; i++)
        are_certain &= target_is_certain(plan->targets[i], cause);
    return are_certain;
}

struct result *result_new(struct build *build, cl_device_id device, const struct target *target,
                          struct digest key, struct span key_fields)
{
    struct result *result = arena_alloc(&build->arena, sizeof *result);
    const struct span fields = {arena_copy(&build->arena, key_fields), key_fields.size};
    if (build->arena.failed)
        return NULL;
    memcpy(result, &(struct result){device, target, key, fields, .entry_key = key}, sizeof *result);
    result_miss(result, cause_of(REASON_ABSENT, NO_SUCH_ENTRY));
    return result;
}

void result_hit(struct result *result, struct product *product)
{
    product_free(&result->product);
    result->product = *product;
    *product = (struct product){0};
    result_adopt(result, result->key, OUTCOME_HIT,
                 (struct cause){.reason = result->search.fetched ? REASON_REMOTE : REASON_NONE});
}

void result_miss(struct result *result, struct cause cause)
{
    result_adopt(result, result->key, OUTCOME_MISS, cause);
}

void result_uncached(struct result *result, struct cause cause)
{
    result_adopt(result, result->key, OUTCOME_UNCACHED, cause);
}

void result_failed(struct result *result, cl_int error, struct cause cause)
{
    result_adopt(result, result->key, OUTCOME_FAILED, cause);
    result->error = error;
}

void result_adopt(struct result *result, struct digest entry_key, enum outcome outcome,
                  struct cause cause)
{
    result->entry_key = entry_key;
    result->outcome = outcome;
    result->cause = cause;
    result->error = CL_SUCCESS;
}

void product_free_code(struct product *product)
{
    buf_free(&product->binary);
    buf_free(&product->machine_code);
}

void product_free(struct product *product)
{
    product_free_code(product);
    buf_free(&product->kernels);
    buf_free(&product->local_sizes);
    buf_free(&product->log);
    buf_free(&product->output);
    buf_free(&product->told_options);
    buf_free(&product->assumes);
}

struct result *result_of_target(const struct build *build, const struct target *target)
{
    VEC_EACH(result, &build->results)
        if (digest_equal((*result)->target->digest, target->digest))
            return *result;
    return NULL;
}

static struct result *result_for_device(const struct build *build, cl_device_id device)
{
    struct result *own = result_of_first(build, device);
    if (own || build->results.count == 0)
        return own;
    const cl_uint place = device_list_find(build->plan->devices, device);
    return place < build->plan->devices.count ? result_of_target(build, build->plan->targets[place])
                                              : NULL;
}

struct result *result_of_first(const struct build *build, cl_device_id device)
{
    VEC_EACH(result, &build->results)
        if ((*result)->device == device)
            return *result;
    return NULL;
}

struct result *build_result(const struct build *build, cl_device_id device)
{
    struct result *result = result_for_device(build, device);
    /* PoCL's contexts list a sub-device's root in its place. */
    return result ? result : result_for_device(build, query_root_device(device));
}

struct result *build_separate_result(struct build *build, cl_device_id device)
{
    struct result *shared = build_result(build, device);
    if (shared->device == device)
        return shared;
    struct result *own = result_new(build, device, shared->target, shared->key, shared->key_fields);
    if (own)
        result_adopt(own, shared->entry_key, shared->outcome, shared->cause);
    return own && VEC_PUSH(&build->arena, &build->results, own) ? own : NULL;
}

void build_distrust(struct build *build, struct cause cause)
{
    if (build->uncached.reason == REASON_NONE)
        build->uncached = cause;
    VEC_EACH(result, &build->results)
        if ((*result)->outcome == OUTCOME_MISS && build->uncached.reason != REASON_NONE)
            result_uncached(*result, build->uncached);
}

uint64_t build_patience(const struct build *build)
{
    const uint64_t most_ns = build->cache->settings.value[SETTING_LOCK_WAIT].number;
    return most_ns > build->waited_ns ? most_ns - build->waited_ns : 0;
}
