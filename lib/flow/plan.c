/* From a recipe and its targets to the plan and the keys. Only this file writes a plan. */
#include "flow/stages.h"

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
#include "pack/program_index.h"
#include "target/target.h"

static void parse_options(struct build *build, struct plan *plan)
{
    const struct recipe *recipe = &plan->recipe;
    const struct vendor *vendor = plan->vendor;
    struct arena *arena = &build->arena;
    plan->option_text = recipe->options;
    if (recipe->file && !plan->is_module) {
        struct buf text = {0};
        options_write_folder(&text, path_folder(arena, recipe->file));
        if (recipe->options && *recipe->options)
            buf_printf(&text, " %s", recipe->options);
        plan->option_text = arena_copy(arena, buf_span(&text));
        arena->failed |= text.failed;
        buf_free(&text);
    }
    plan->options.dialect = vendor_dialect(vendor, plan->targets[0]->driver_version);
    plan->options.trusted =
        arena_copy(arena, span_of(build->cache->settings.value[SETTING_TRUSTED_OPTIONS].text));
    options_parse(&plan->options, arena, plan->option_text, false);
    if (!recipe_has_verbatim_options(recipe))
        driver_options_choose_aliases(&plan->options);

    for (const char *const *name = vendor->identity.option_variables; name && *name; name++) {
        const char *value = driver_variable(*name);
        const bool known_before = !plan->options.unknown;
        if (value)
            options_parse(&plan->options, arena, arena_copy(arena, span_of(value)), true);
        if (known_before && plan->options.unknown)
            plan->options.unknown =
                arena_printf(arena, "%s (from %s)", plan->options.unknown, *name);
    }
}

/* Joins the lists of folders that the driver takes from the environment, or returns NULL. */
static const char *variable_folders(struct arena *arena, const struct vendor *vendor)
{
    const char *folders = NULL;
    for (const char *const *name = vendor->identity.folder_variables; name && *name; name++) {
        const char *value = driver_variable(*name);
        if (value && *value)
            folders = arena_printf(arena, "%s%s%c", folders ? folders : "", value,
                                   driver_list_separator());
    }
    return folders;
}

static struct traits find_traits(const struct build *build)
{
    const struct plan *plan = build->plan;
    if (plan->recipe.stage == STAGE_LINK)
        return link_inherit_traits(build);
    struct traits traits = {.reads_files = plan->scan.nodes.count > 1 ||
                                           plan->scan.source.lexed.directives.count > 0};
    VEC_EACH(item, &plan->options.items)
        traits.has_flags |= item->kind == OPTION_FLAG;
    /* A module is not compiled from a language, so its compile ignores -cl-std. */
    if (!plan->is_module || plan->recipe.stage == STAGE_BUILD)
        work_groups_read_options(&plan->options, &traits);
    return traits;
}

/* The tool and the library drop a byte order mark. The layer passes it on, and it stays out of the
 * key if the driver drops it too. A driver drops only one. */
static struct span source_for_key(const struct plan *plan)
{
    const struct span source = plan->recipe.source;
    const bool skipped = plan->options.dialect.skips_byte_order_mark &&
                         span_starts(source, UTF8_BOM) && !span_is(source, UTF8_BOM) &&
                         !span_starts(source, UTF8_BOM UTF8_BOM);
    return skipped ? span_after(source, strlen(UTF8_BOM)) : source;
}

/* An application that reads the file itself gives no -I for the file's folder. Where paths are in
 * the key, that -I would therefore keep the entry from the application. So it is left out, unless a
 * header needs it. */
static void drop_needless_folder(struct plan *plan)
{
    if (!plan->recipe.file || !key_has_paths(&plan->scan))
        return;
    struct options others = plan->options;
    others.items.at++;
    others.items.count--;
    others.items.capacity--;
    if (!scan_try_options(&plan->scan, &others))
        return;
    const char *rest = span_end(plan->options.items.at[0].whole);
    plan->option_text = *rest ? rest + 1 : plan->recipe.options;
    plan->options = others;
    plan->scan.input.options = &plan->options;
}

/* Makes the build uncached, unless its keys will cover everything that the compiler reads. */
static void examine(struct build *build, struct plan *plan, struct header_table *headers)
{
    const struct vendor *vendor = plan->vendor;
    const struct scan_input input = {source_for_key(plan),
                                     &plan->options,
                                     !vendor->dialect.skips_system_folders,
                                     headers,
                                     plan->recipe.embedded,
                                     variable_folders(&build->arena, vendor),
                                     vendor->dialect.current_folder.in_source ==
                                         CURRENT_FOLDER_NEVER};
    if (build->cache->no_writing.reason == REASON_DISABLED) {
        plan->scan.input = input;
        build->uncached = build->cache->no_writing;
        return;
    }
    if (plan->is_module || plan->recipe.stage == STAGE_LINK)
        scan_skip(&plan->scan, &input);
    else
        scan_run(&plan->scan, &input, &build->uncached);
    if (plan->is_module && input.source.size > MAX_SOURCE_SIZE)
        because(&build->uncached, REASON_LIMIT, "the module is larger than %d bytes",
                MAX_SOURCE_SIZE);
    plan->traits = find_traits(build);
    work_groups_can_be_kept(build, &build->uncached);
    if (plan->recipe.stage == STAGE_LINK && !plan->is_executable && link_needs_sources(build))
        because(&build->uncached, REASON_NO_BINARY,
                "on this driver, a library cannot be linked from its binary as it was built");
    link_inputs_are_known(build, &build->uncached);
    options_are_known(&plan->options, &build->uncached);
    plan_targets_are_certain(plan, &build->uncached);
}

/* The target leaves this value out, since it may follow from the machine's memory. So it is a part
 * of the key of a source that may use it. */
static void write_variable_size(struct buf *fields, struct build *build, cl_uint place)
{
    const struct plan *plan = build->plan;
    const struct target *target = plan->targets[place];
    const struct span name = span_of("MAX_GLOBAL_VARIABLE");
    bool is_used = search_bytes(span_of(plan->option_text), name);
    VEC_EACH(node, &plan->scan.nodes)
        is_used = is_used || search_bytes((*node)->header->lexed.spliced, name);
    if (!is_used || !plan->devices.at[place] || *target->aim)
        return;
    const uint64_t size =
        query_device_number(plan->devices.at[place], CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    record_add_number(fields, KEY_VARIABLE_SIZE, size);
    for (cl_uint i = place; i < plan->devices.count; i++)
        if (digest_equal(plan->targets[i]->digest, target->digest) &&
            query_device_number(plan->devices.at[i], CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != size)
            because(&build->uncached, REASON_OTHER_DEVICE,
                    "its devices differ in CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, which it uses");
}

/* `fields` has those that all targets share, and is left longer. */
static void add_result(struct build *build, cl_uint place, struct buf *fields)
{
    const struct plan *plan = build->plan;
    const struct target *target = plan->targets[place];
    struct buf all = {0};
    link_write_key(fields, build, target);
    write_variable_size(fields, build, place);
    /* Without this field, the key is that of a module whose macros have kept their quotes. */
    if (strcmp(target->aim, ARCHITECTURE_SPIRV) == 0 &&
        span_has_any(span_of(plan->recipe.options), "\""))
        record_add_text(fields, "quotes", "taken");
    const struct digest key = key_finish(&all, buf_span(fields), target->digest);
    if (fields->failed || all.failed)
        because_memory(&build->uncached);
    struct result *result = result_new(build, plan->devices.at[place], target, key, buf_span(&all));
    if (result)
        VEC_PUSH(&build->arena, &build->results, result);
    buf_free(&all);
}

static void make_keys(struct build *build, struct plan *plan)
{
    struct buf fields = {0};
    if (build->uncached.reason == REASON_NONE)
        drop_needless_folder(plan);
    key_write_recipe(&fields, stage_name(plan->recipe.stage), &plan->scan, plan->directory);
    if (plan->recipe.stage == STAGE_COMPILE)
        key_write_headers(&fields, plan->recipe.embedded);
    key_write_constants(&fields, plan->recipe.constants);
    const size_t shared = fields.size;
    for (cl_uint i = 0; i < plan->devices.count; i++) {
        if (!result_of_target(build, plan->targets[i]))
            add_result(build, i, &fields);
        buf_resize(&fields, shared);
    }
    if (link_write_recipe_ids(&fields, build))
        plan->recipe_id = digest_of(buf_span(&fields));
    /* Only an application's own compile needs a portable object: see link.h. */
    const bool is_own_object = plan->recipe.stage == STAGE_COMPILE &&
                               plan->recipe.door == DOOR_LAYER && !plan->scan.uses_path;
    if (!fields.failed && (plan->is_executable || is_own_object))
        VEC_PUSH(&build->arena, &plan->offers, plan->recipe_id);
    buf_free(&fields);
}

static bool makes_executable(const struct plan *plan)
{
    VEC_EACH(item, &plan->options.items)
        if (plan->recipe.stage == STAGE_LINK && span_is(item->typed, "-create-library"))
            return false;
    return plan->recipe.stage != STAGE_COMPILE;
}

/* Returns NULL without memory. */
static struct plan *begin_plan(struct build *build, const struct cache *cache,
                               const struct recipe *recipe, uint64_t time_ns)
{
    struct plan *plan = arena_alloc(&build->arena, sizeof *plan);
    build->cache = cache;
    build->plan = plan;
    if (plan)
        *plan = (struct plan){*recipe, .time_ns = time_ns, .directory = path_current(&build->arena),
                              .is_module = spirv_is_module(recipe->source)};
    return plan;
}

static cl_int complete_plan(struct build *build, struct plan *plan, struct header_table *headers);

/* Each unit of a link becomes a build of its own, for the same targets. */
static cl_int plan_units(struct build *build, struct header_table *headers)
{
    const struct plan *link = build->plan;
    cl_int status = CL_SUCCESS;
    build->inputs = arena_alloc(&build->arena, link->recipe.unit_count * sizeof *build->inputs);
    for (size_t i = 0; status == CL_SUCCESS && i < link->recipe.unit_count; i++) {
        struct build *unit = build->inputs ? arena_alloc(&build->arena, sizeof *unit) : NULL;
        if (!unit)
            return CL_OUT_OF_HOST_MEMORY;
        build->inputs[build->input_count++] = (struct link_input){.made_by = unit, .unit = unit};
        struct plan *plan = begin_plan(unit, build->cache, &link->recipe.units[i], link->time_ns);
        if (!plan)
            return CL_OUT_OF_HOST_MEMORY;
        plan->devices = link->devices;
        plan->targets = link->targets;
        status = complete_plan(unit, plan, headers);
    }
    return status;
}

static cl_int complete_plan(struct build *build, struct plan *plan, struct header_table *headers)
{
    plan->vendor = plan->targets[0]->vendor;
    const cl_int status = plan->recipe.unit_count ? plan_units(build, headers) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;

    parse_options(build, plan);
    if (build->arena.failed)
        return CL_OUT_OF_HOST_MEMORY;
    plan->is_executable = makes_executable(plan);
    examine(build, plan, headers);
    make_keys(build, plan);
    build_distrust(build, build->uncached);
    return build->arena.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int find_targets(struct build *build, struct plan *plan,
                           const struct build_request *request)
{
    const cl_uint count = request->target ? 1 : request->devices.count;
    cl_int status = count ? CL_SUCCESS : CL_INVALID_DEVICE;
    plan->devices =
        (struct device_list){arena_alloc(&build->arena, count * sizeof(cl_device_id)), count};
    plan->targets = arena_alloc(&build->arena, count * sizeof(struct target *));
    if (build->arena.failed)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        plan->devices.at[i] = request->target ? request->device : request->devices.at[i];
        plan->targets[i] = request->target
                               ? request->target
                               : target_of(plan->devices.at[i], &build->cache->memory, &status);
    }
    return status;
}

cl_int build_plan(struct build *build, const struct build_request *request)
{
    build->inputs = request->inputs;
    build->input_count = request->input_count;
    struct plan *plan = begin_plan(build, request->cache, &request->recipe,
                                   request->time_ns ? request->time_ns : clock_wall_ns());
    const cl_int status = plan ? find_targets(build, plan, request) : CL_OUT_OF_HOST_MEMORY;
    return status == CL_SUCCESS ? complete_plan(build, plan, request->headers) : status;
}

/* ---- A program that packs know by name ---- */

static bool has_folder_from_driver(const struct plan *plan)
{
    VEC_EACH(item, &plan->options.items)
        if (item->from_driver && item->kind == OPTION_FOLDER)
            return true;
    return false;
}

/* Puts results with the packed entries' keys in the place of those for an empty source. */
static const struct result *take_packed_keys(struct build *build, struct program_index *index)
{
    const struct result *lacking = NULL;
    VEC_EACH(each, &build->results) {
        const struct result *empty = *each;
        struct digest key = {0};
        const bool has_key = program_index_key(
            index, empty->target->digest,
            query_device_number(empty->device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE), &key);
        struct result *result = result_new(build, empty->device, empty->target,
                                           has_key ? key : (struct digest){0}, empty->key_fields);
        if (!result)
            return NULL;
        result->search.was_asked_for = !has_key;
        lacking = lacking || has_key ? lacking : result;
        *each = result;
    }
    return lacking;
}

cl_int build_plan_packed(struct build *build, const struct build_request *request,
                         struct program_index *index, const struct result **lacking)
{
    const cl_int status = build_plan(build, request);
    if (status != CL_SUCCESS)
        return status;
    struct plan *plan = (struct plan *)build->plan;
    const struct span fields = build->results.at[0]->key_fields;
    struct digest id;
    index->options = key_options_text(index->arena, fields, "option");
    index->driver_options = key_options_text(index->arena, fields, "driver-option");
    plan->offers.count = 0;
    plan->sourceless = !program_index_bundle(index, &id);

    /* A folder from the driver's variables could shadow a header, and no scan would tell. */
    *lacking = build->results.at[0];
    if (has_folder_from_driver(plan))
        return CL_SUCCESS;
    struct span ids = span_of(program_index_offers(index));
    for (struct span word; span_split(&ids, ' ', &word);)
        if (digest_parse(word, &id))
            VEC_PUSH(&build->arena, &plan->offers, id);
    *lacking = take_packed_keys(build, index);

    /* A pack is the application's own data, so it serves even where caching is off. */
    if (plan->sourceless && build->uncached.reason == REASON_DISABLED && !plan->options.unknown) {
        build->uncached.reason = REASON_NONE;
        plan_targets_are_certain(plan, &build->uncached);
    }
    /* A linked program is loaded with the options of its link. */
    const char *link_options = program_index_link_options(index);
    if (link_options) {
        plan->option_text = link_options;
        plan->options.items.count = 0;
    }
    return build->arena.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

/* ---- The end of a build ---- */

void build_release_inputs(struct build *build)
{
    for (size_t i = 0; i < build->input_count; i++) {
        program_release(build->inputs[i].program);
        if (build->inputs[i].unit)
            build_free(build->inputs[i].unit);
    }
    build->input_count = 0;
}

void build_release_scan(struct build *build)
{
    if (build->plan)
        scan_free(&((struct plan *)build->plan)->scan);
}

void build_slim(struct build *build)
{
    build_release_inputs(build);
    build_release_scan(build);
    program_release(build->failed_program);
    build->failed_program = NULL;
    VEC_EACH(result, &build->results) {
        product_free_code(&(*result)->product);
        buf_free(&(*result)->refused_kernels);
    }
}

void build_free(struct build *build)
{
    build_slim(build);
    VEC_EACH(result, &build->results)
        product_free(&(*result)->product);
    arena_free(&build->arena);
    *build = (struct build){0};
}
