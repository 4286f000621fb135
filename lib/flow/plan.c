#include "flow/plan.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "flow/driver_options.h"
#include "flow/link.h"
#include "flow/work_groups.h"
#include "key/key.h"
#include "key/spirv.h"
#include "os/clock.h"
#include "os/encoding.h"
#include "os/folder.h"
#include "os/search.h"
#include "os/self.h"
#include "pack/offers.h"
#include "target/device.h"

static cl_int add_device(struct build *build, cl_device_id device, const struct target *target)
{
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
    if (vendor->dialect)
        build->options.dialect = *vendor->dialect;
    if (vendor->adjust_dialect)
        vendor->adjust_dialect(&build->options.dialect,
                               build->results.at[0]->target->driver_version);
    build->options.trusted = arena_copy(
        &build->arena, span_of(build->cache->settings.value[SETTING_TRUSTED_OPTIONS].text));
    options_parse(&build->options, &build->arena, build->option_text, false);
    if (!recipe_has_verbatim_options(recipe))
        driver_options_choose_aliases(&build->options);

    for (const char *const *name = vendor->option_variables; name && *name; name++) {
        const char *value = driver_variable(*name);
        const bool known_before = !build->options.unknown;
        if (value)
            options_parse(&build->options, &build->arena, arena_copy(&build->arena, span_of(value)),
                          true);
        if (known_before && build->options.unknown)
            build->options.unknown =
                arena_printf(&build->arena, "%s (from %s)", build->options.unknown, *name);
    }
}

/* Joins the lists of folders that the driver takes from the environment, or returns NULL. */
static const char *variable_folders(struct arena *arena, const struct vendor *vendor)
{
    const char *folders = NULL;
    for (const char *const *name = vendor->folder_variables; name && *name; name++) {
        const char *value = driver_variable(*name);
        if (value && *value)
            folders = arena_printf(arena, "%s%s%c", folders ? folders : "", value,
                                   driver_list_separator());
    }
    return folders;
}

static struct traits find_traits(const struct build *build)
{
    if (build->recipe.stage == STAGE_LINK)
        return link_inherit_traits(build);
    struct traits traits = {.reads_files = build->scan.nodes.count > 1 ||
                                           build->scan.source.lexed.directives.count > 0};
    VEC_EACH(item, &build->options.items)
        traits.has_flags |= item->kind == OPTION_FLAG;
    /* A module is not compiled from a language, so its compile ignores -cl-std. */
    if (!build->is_module || build->recipe.stage == STAGE_BUILD)
        work_groups_read_options(&build->options, &traits);
    return traits;
}

/* The tool and the library drop a byte order mark. The layer passes it on, and it stays out of the
 * key if the driver drops it too. A driver drops only one. */
static struct span source_for_key(const struct build *build)
{
    const struct span source = build->recipe.source;
    const bool skipped = build->options.dialect.skips_byte_order_mark &&
                         span_starts(source, UTF8_BOM) && !span_is(source, UTF8_BOM) &&
                         !span_starts(source, UTF8_BOM UTF8_BOM);
    return skipped ? span_after(source, strlen(UTF8_BOM)) : source;
}

/* An application that reads the file itself gives no -I for the file's folder. Where paths are in
 * the key, that -I would therefore keep the entry from the application. So it is left out, unless a
 * header needs it. */
static void drop_needless_folder(struct build *build)
{
    if (!build->recipe.file || build->uncached.reason != REASON_NONE ||
        !key_has_paths(&build->scan))
        return;
    struct options others = build->options;
    others.items.at++;
    others.items.count--;
    others.items.capacity--;
    if (!scan_try_options(&build->scan, &others))
        return;
    const char *rest = span_end(build->options.items.at[0].whole);
    build->option_text = *rest ? rest + 1 : build->recipe.options;
    build->options = others;
    build->scan.input.options = &build->options;
}

/* Makes the build uncached, unless its keys will cover everything that the compiler reads. */
static void examine(struct build *build, const struct vendor *vendor, struct header_table *headers)
{
    const struct scan_input input = {source_for_key(build),
                                     &build->options,
                                     !vendor->skips_system_folders,
                                     headers,
                                     build->recipe.embedded,
                                     variable_folders(&build->arena, vendor),
                                     vendor->current_folder.in_source == CURRENT_FOLDER_NEVER};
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
    build->traits = find_traits(build);
    work_groups_can_be_kept(build, &build->uncached);
    if (build->recipe.stage == STAGE_LINK && !build_makes_executable(build) &&
        link_needs_options(build))
        because(&build->uncached, REASON_NO_BINARY,
                "on this driver, a library's binary would lose its inputs' options");
    link_inputs_are_known(build, &build->uncached);
    options_are_known(&build->options, &build->uncached);
    VEC_EACH(result, &build->results)
        target_is_certain((*result)->target, &build->uncached);
}

/* The target leaves this value out, since it may follow from the machine's memory. So it is a part
 * of the key of a source that may use it. */
static void write_variable_size(struct buf *fields, struct build *build,
                                const struct result *result)
{
    const struct span name = span_of("MAX_GLOBAL_VARIABLE");
    bool is_used = search_bytes(span_of(build->option_text), name);
    VEC_EACH(node, &build->scan.nodes)
        is_used = is_used || search_bytes((*node)->header->lexed.spliced, name);
    if (!is_used || !result->device || *result->target->aim)
        return;
    const uint64_t size = query_device_number(result->device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    record_add_number(fields, KEY_VARIABLE_SIZE, size);
    VEC_EACH(device, &build->devices)
        if (device->result == result &&
            query_device_number(device->id, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != size)
            because(&build->uncached, REASON_OTHER_DEVICE,
                    "its devices differ in CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, which it uses");
}

static void make_keys(struct build *build)
{
    struct buf fields = {0};
    drop_needless_folder(build);
    key_write_recipe(&fields, stage_name(build->recipe.stage), &build->scan, build->directory);
    if (build->recipe.stage == STAGE_COMPILE)
        key_write_headers(&fields, build->recipe.embedded);
    key_write_constants(&fields, build->recipe.constants);
    const size_t shared = fields.size;
    VEC_EACH(each, &build->results) {
        struct result *result = *each;
        buf_resize(&fields, shared);
        link_write_key(&fields, build, result);
        write_variable_size(&fields, build, result);
        /* Without this field, the key is that of a module whose macros have kept their quotes. */
        if (strcmp(result->target->aim, ARCHITECTURE_SPIRV) == 0 &&
            span_has_any(span_of(build->recipe.options), "\""))
            record_add_text(&fields, "quotes", "taken");
        result->key = key_finish(&result->key_fields, buf_span(&fields), result->target->digest);
        if (fields.failed || result->key_fields.failed)
            because_memory(&build->uncached);
    }
    buf_resize(&fields, shared);
    if (link_write_recipe_ids(&fields, build))
        build->recipe_id = digest_of(buf_span(&fields));
    if (build->policy->takes_portable && !fields.failed && build_makes_executable(build))
        VEC_PUSH(&build->arena, &build->offers, build->recipe_id);
    buf_free(&fields);
}

static void begin(struct build *build, const struct cache *cache, const struct policy *policy,
                  const struct recipe *recipe)
{
    build->cache = cache;
    build->policy = policy;
    build->recipe = *recipe;
    build->is_module = spirv_is_module(recipe->source);
    build->time_ns = clock_wall_ns();
    build->directory = path_current(&build->arena);
}

static cl_int plan(struct build *build, struct header_table *headers);

/* Each unit of a link becomes a build of its own, for the same targets. */
static cl_int plan_units(struct build *build, struct header_table *headers)
{
    struct recipe *recipe = &build->recipe;
    const struct policy *policy =
        build->policy->for_units ? build->policy->for_units : build->policy;
    cl_int status = CL_SUCCESS;
    recipe->inputs = arena_alloc(&build->arena, recipe->unit_count * sizeof *recipe->inputs);
    for (size_t i = 0; status == CL_SUCCESS && i < recipe->unit_count; i++) {
        struct build *unit = recipe->inputs ? arena_alloc(&build->arena, sizeof *unit) : NULL;
        if (!unit)
            return CL_OUT_OF_HOST_MEMORY;
        recipe->inputs[recipe->input_count++] = (struct link_input){.made_by = unit, .unit = unit};
        begin(unit, build->cache, policy, &recipe->units[i]);
        unit->time_ns = build->time_ns;
        VEC_EACH(device, &build->devices)
            if (status == CL_SUCCESS)
                status = add_device(unit, device->id, device->result->target);
        if (status == CL_SUCCESS)
            status = plan(unit, headers);
    }
    return status;
}

static cl_int plan(struct build *build, struct header_table *headers)
{
    if (build->results.count == 0)
        return CL_INVALID_DEVICE;
    const cl_int status = build->recipe.unit_count ? plan_units(build, headers) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;

    const struct vendor *vendor = build_vendor(build);
    parse_options(build, vendor);
    if (build->arena.failed)
        return CL_OUT_OF_HOST_MEMORY;
    examine(build, vendor, headers);
    make_keys(build);
    return build->arena.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_int build_plan(struct build *build, const struct cache *cache, const struct policy *policy,
                  const struct recipe *recipe, struct device_list devices,
                  struct header_table *headers)
{
    cl_int status = CL_SUCCESS;
    begin(build, cache, policy, recipe);
    for (cl_uint i = 0; status == CL_SUCCESS && i < devices.count; i++) {
        const struct target *target = target_of(devices.at[i], &cache->memory, &status);
        if (target)
            status = add_device(build, devices.at[i], target);
    }
    return status == CL_SUCCESS ? plan(build, headers) : status;
}

cl_int build_plan_target(struct build *build, const struct cache *cache,
                         const struct policy *policy, const struct recipe *recipe,
                         struct build_target target, struct header_table *headers)
{
    begin(build, cache, policy, recipe);
    const cl_int status = add_device(build, target.device, target.target);
    return status == CL_SUCCESS ? plan(build, headers) : status;
}

void build_release_inputs(struct build *build)
{
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        program_release(build->recipe.inputs[i].program);
        if (build->recipe.inputs[i].unit)
            build_free(build->recipe.inputs[i].unit);
    }
    build->recipe.input_count = 0;
}

void build_slim(struct build *build)
{
    build_release_inputs(build);
    scan_free(&build->scan);
    VEC_EACH(result, &build->results) {
        buf_free(&(*result)->key_fields);
        product_free_code(&(*result)->product);
    }
}

void build_free(struct build *build)
{
    build_release_inputs(build);
    program_release(build->failed_program);
    scan_free(&build->scan);
    VEC_EACH(result, &build->results)
        result_free(*result);
    arena_free(&build->arena);
    *build = (struct build){0};
}
