#include "build/build.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/path.h"
#include "build/driver_options.h"
#include "build/link.h"
#include "driver/program.h"
#include "key/key.h"
#include "key/spirv.h"

static cl_int add_device(struct build *build, cl_device_id device)
{
    cl_int status = CL_SUCCESS;
    const struct target *target = target_of(device, &build->cache->memory, &status);
    if (!target)
        return status;

    struct result *result = NULL;
    VEC_EACH(known, &build->results)
        if (digest_equal((*known)->target->digest, target->digest))
            result = *known;
    if (!result) {
        result = arena_alloc(&build->arena, sizeof *result);
        if (!result || !VEC_PUSH(&build->arena, &build->results, result))
            return CL_OUT_OF_HOST_MEMORY;
        result->device = device;
        result->target = target;
    }
    return VEC_PUSH(&build->arena, &build->devices, (struct build_device){device, result})
               ? CL_SUCCESS
               : CL_OUT_OF_HOST_MEMORY;
}

static void parse_options(struct build *build, const struct vendor *vendor)
{
    const struct recipe *recipe = &build->recipe;
    build->option_text = recipe->options;
    if (recipe->file && !build->is_module) {
        struct buf text = {0};
        options_write_folder(&text, path_folder(&build->arena, recipe->file));
        if (recipe->options && *recipe->options)
            buf_printf(&text, " %s", recipe->options);
        build->option_text = arena_copy(&build->arena, buf_span(&text));
        build->arena.failed |= text.failed;
        buf_free(&text);
    }
    options_parse(&build->options, &build->arena, build->option_text, false);
    if (recipe->door != DOOR_LAYER)
        driver_options_claim_folders(&build->options);

    for (const char *const *name = vendor->option_variables; name && *name; name++) {
        const char *value = getenv(*name);
        const bool known_before = !build->options.unknown;
        if (value)
            options_parse(&build->options, &build->arena, arena_copy(&build->arena, span_of(value)),
                          true);
        if (known_before && build->options.unknown)
            build->options.unknown =
                arena_printf(&build->arena, "%s (from %s)", build->options.unknown, *name);
    }
}

/* Sets `uncached` unless the keys will cover all that the compiler reads. */
static void examine(struct build *build, const struct vendor *vendor, struct header_table *headers)
{
    const struct scan_input input = {build->recipe.source, &build->options,
                                     !vendor->skips_system_folders, headers,
                                     build->recipe.embedded};
    if (build->cache->no_writing.reason == REASON_DISABLED) {
        build->scan.input = input;
        build->uncached = build->cache->no_writing;
        return;
    }
    if (build->is_module || build->recipe.stage == STAGE_LINK)
        scan_skip(&build->scan, &input);
    else
        scan_run(&build->scan, &input, &build->uncached);
    if (build->is_module && input.source.size > MAX_SOURCE_SIZE)
        because(&build->uncached, REASON_LIMIT, "the module is larger than %d bytes",
                MAX_SOURCE_SIZE);
    link_inputs_are_known(build, &build->uncached);
    if (build->options.unknown)
        because(&build->uncached, REASON_UNKNOWN_OPTION,
                "the option %s might read a file that clcc cannot follow", build->options.unknown);
    VEC_EACH(result, &build->results)
        target_is_certain((*result)->target, &build->uncached);
}

static void make_keys(struct build *build)
{
    const struct recipe *recipe = &build->recipe;
    struct buf fields = {0};
    key_write_recipe(&fields, stage_name(recipe->stage), &build->scan, build->directory);
    if (recipe->stage == STAGE_COMPILE)
        key_write_headers(&fields, recipe->embedded);
    key_write_constants(&fields, recipe->constants);
    const size_t shared = fields.size;
    VEC_EACH(each, &build->results) {
        struct result *result = *each;
        buf_resize(&fields, shared);
        link_write_key(&fields, build, result);
        result->key = key_finish(&result->key_fields, buf_span(&fields), result->target->digest);
        if (fields.failed || result->key_fields.failed)
            because_memory(&build->uncached);
    }
    buf_free(&fields);
}

cl_int build_plan(struct build *build, const struct cache *cache, const struct recipe *recipe,
                  struct device_list devices, struct header_table *headers)
{
    build->cache = cache;
    build->recipe = *recipe;
    build->is_module = spirv_is_module(recipe->source);
    build->time_ns = clock_wall_ns();
    build->directory = path_current(&build->arena);
    for (cl_uint i = 0; i < devices.count; i++) {
        const cl_int status = add_device(build, devices.at[i]);
        if (status != CL_SUCCESS)
            return status;
    }
    if (build->results.count == 0)
        return CL_INVALID_DEVICE;

    const cl_int planned =
        recipe->unit_count ? link_plan_units(build, devices, headers) : CL_SUCCESS;
    if (planned != CL_SUCCESS)
        return planned;

    const struct vendor *vendor = build->results.at[0]->target->vendor;
    parse_options(build, vendor);
    if (build->arena.failed)
        return CL_OUT_OF_HOST_MEMORY;
    examine(build, vendor, headers);
    make_keys(build);
    return CL_SUCCESS;
}

bool build_makes_executable(const struct build *build)
{
    VEC_EACH(item, &build->options.items)
        if (build->recipe.stage == STAGE_LINK && span_is(item->typed, "-create-library"))
            return false;
    return build->recipe.stage != STAGE_COMPILE;
}

struct result *build_result(const struct build *build, cl_device_id device)
{
    VEC_EACH(known, &build->devices)
        if (known->id == device)
            return known->result;
    /* PoCL's contexts list a sub-device's root in its place. */
    cl_device_id root = query_root_device(device);
    return root == device ? NULL : build_result(build, root);
}

void build_slim(struct build *build)
{
    link_release(build);
    scan_free(&build->scan);
    VEC_EACH(result, &build->results) {
        buf_free(&(*result)->key_fields);
        buf_free(&(*result)->binary);
        buf_free(&(*result)->cubin);
    }
}

void result_free(struct result *result)
{
    buf_free(&result->key_fields);
    buf_free(&result->binary);
    buf_free(&result->cubin);
    buf_free(&result->log);
    buf_free(&result->output);
    buf_free(&result->told_options);
    buf_free(&result->kernels);
    buf_free(&result->local_sizes);
}

void build_free(struct build *build)
{
    link_release(build);
    program_release(build->failed_program);
    scan_free(&build->scan);
    VEC_EACH(result, &build->results)
        result_free(*result);
    arena_free(&build->arena);
    *build = (struct build){0};
}
