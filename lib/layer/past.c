#include "layer/past.h"

#include "base/map.h"
#include "flow/build.h"
#include "serve/serve.h"

/* ---- Compiling later than the application asked for it ----
 *
 * By then a header may have been edited or deleted, or the working directory may be another. So a
 * step is repeated only where that is proved to give what the entry holds. */

static bool has_same_keys(const struct build *build, const struct build *again)
{
    bool same = build->uncached.reason == REASON_NONE && again->uncached.reason == REASON_NONE;
    const struct device_list devices = build->plan->devices;
    for (cl_uint i = 0; same && i < devices.count; i++)
        same = digest_equal(build_result(again, devices.at[i])->key,
                            build_result(build, devices.at[i])->key);
    return same;
}

static cl_program repeat_with_files(const struct build *build, cl_context context,
                                    cl_program program)
{
    const struct device_list devices = build->plan->devices;
    struct build again = {0};
    cl_program made = NULL;
    cl_int status = build_plan(
        &again, &(struct build_request){build->cache, build->plan->recipe, .devices = devices});
    if (status == CL_SUCCESS && has_same_keys(build, &again))
        made = serve_compile(&again, &(struct compilation){context, devices, .program = program},
                             &status);
    if (made && !has_same_keys(build, &again)) {
        program_release(made);
        made = NULL;
    }
    build_free(&again);
    return made;
}

static bool has_stored_binaries(const struct build *build, cl_program program,
                                struct device_list devices, struct arena *arena)
{
    struct buf *binaries = arena_alloc(arena, devices.count * sizeof *binaries);
    bool same = binaries && program_take_binaries(program, devices, binaries) == CL_SUCCESS;
    for (cl_uint i = 0; binaries && i < devices.count; i++) {
        const struct result *result = build_result(build, devices.at[i]);
        same = same && span_equal(buf_span(&binaries[i]), buf_span(&result->product.binary));
        buf_free(&binaries[i]);
    }
    return same;
}

/* Writes the recipe's own embedded headers, and then each file that the scan has read, under the
 * name by which it was included. */
static void write_copies(struct buf *headers, const struct build *build, struct arena *arena)
{
    struct map written = {0};
    buf_add(headers, build->plan->recipe.embedded);
    VEC_EACH(node, &build->plan->scan.nodes) {
        VEC_EACH(edge, &(*node)->edges) {
            const struct candidate *file = edge->candidates.at;
            if (file->place != PLACE_EMBEDDED && !map_get(&written, edge->name) &&
                map_put(&written, arena, edge->name, headers))
                embedded_add(headers, edge->name, file->node->header->text);
        }
    }
}

static void write_options_without_folders(struct buf *text, const struct build *build)
{
    VEC_EACH(item, &build->plan->options.items)
        if (item->kind != OPTION_FOLDER && !item->from_driver)
            buf_printf(text, "%s%.*s", text->size ? " " : "", SPAN_ARG(item->whole));
}

/* Compiles with the scan's copies of the headers, and without the -I folders. A file in the working
 * directory may still be found first. So the result is accepted only if the includes or the
 * binaries turn out to be equal. */
static cl_program repeat_with_copies(const struct build *build, cl_context context,
                                     struct device_list devices, struct arena *arena)
{
    struct build again = {0};
    struct buf headers = {0};
    struct buf options = {0};
    struct recipe recipe = build->plan->recipe;
    write_copies(&headers, build, arena);
    write_options_without_folders(&options, build);
    recipe.embedded = buf_span(&headers);
    recipe.options = recipe.options ? buf_text(&options) : NULL;

    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (!headers.failed && !options.failed && !arena->failed)
        status =
            build_plan(&again, &(struct build_request){build->cache, recipe, .devices = devices});
    cl_program made =
        status == CL_SUCCESS
            ? serve_compile(&again, &(struct compilation){context, .devices = devices}, &status)
            : NULL;
    const bool has_same_includes = made && again.uncached.reason == REASON_NONE &&
                                   !build->plan->scan.uses_path &&
                                   digest_equal(again.plan->scan.digest, build->plan->scan.digest);
    if (made && !has_same_includes && !has_stored_binaries(build, made, devices, arena)) {
        program_release(made);
        made = NULL;
    }
    build_free(&again);
    buf_free(&headers);
    buf_free(&options);
    return made;
}

/* Repeats the twin's build or compile on `program`, or on a new program if that is NULL, and gives
 * a reference to it. NULL means that the stored binary must do. */
static cl_program repeat(const struct twin *twin, cl_context context, cl_program program)
{
    struct arena arena = {0};
    cl_program made = repeat_with_files(&twin->build, context, program);
    if (!made && !program && twin_needs_scan(twin))
        made = repeat_with_copies(&twin->build, context, twin->build.plan->devices, &arena);
    arena_free(&arena);
    return made;
}

/* ---- The original and its twin ---- */

static bool has_same_constants(const struct program *program, const struct twin *twin)
{
    return span_equal(buf_span(&program->constants), twin->build.plan->recipe.constants);
}

/* A link's twin is the application's own handle, so there is nothing to repeat. */
static bool stands_in(const struct twin *twin)
{
    return twin && twin->build.plan->recipe.stage != STAGE_LINK;
}

void hand_over(struct pin *pin)
{
    const struct program *program = pin->program;
    if (stands_in(pin->twin)) {
        /* Some drivers keep the constants of a module's first build. */
        const bool may_repeat = has_same_constants(program, pin->twin) &&
                                !(pin->twin->build.plan->is_module && program->was_built_by_driver);
        cl_program repeated =
            may_repeat ? repeat(pin->twin, program->context, program->handle) : NULL;
        if (!repeated)
            return;
        program_release(repeated);
        pin->program->was_built_by_driver = true;
    }
    set_twin(pin, NULL);
}

bool is_untouched(const struct pin *pin, cl_int status)
{
    cl_build_status state = CL_BUILD_ERROR;
    if (status == CL_INVALID_VALUE || status == CL_INVALID_DEVICE || status == CL_INVALID_OPERATION)
        return true;
    if (status != CL_SUCCESS)
        layer_next->clGetProgramBuildInfo(pin->program->handle,
                                          pin->twin->build.plan->devices.at[0],
                                          CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL);
    return state != CL_BUILD_ERROR;
}

/* Loads the build's binaries, for the devices in their order. */
static cl_program load_binaries(const struct build *build, cl_context context, const char *options)
{
    struct arena arena = {0};
    const struct device_list devices = build->plan->devices;
    struct span *binaries = arena_alloc(&arena, devices.count * sizeof *binaries);
    const struct vendor *vendor = build->plan->vendor;
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    for (cl_uint i = 0; binaries && i < devices.count; i++)
        binaries[i] = buf_span(&build_result(build, devices.at[i])->product.binary);
    if (!arena.failed)
        program =
            build->plan->is_executable
                ? program_load(context, &vendor->binary.load, devices, binaries, options, &status)
                : program_load_object(context, &vendor->binary.load, devices, binaries, &status);
    arena_free(&arena);
    return program;
}

/* Returns the rebuilt devices, and then the earlier build's others. */
static struct device_list join_devices(struct device_list rebuilt, struct device_list earlier,
                                       struct arena *arena)
{
    struct device_list all = {
        arena_alloc(arena, (rebuilt.count + earlier.count) * sizeof(cl_device_id)), 0};
    for (cl_uint i = 0; all.at && i < rebuilt.count + earlier.count; i++) {
        cl_device_id device = i < rebuilt.count ? rebuilt.at[i] : earlier.at[i - rebuilt.count];
        if (device_list_find(all, device) == all.count)
            all.at[all.count++] = device;
    }
    return all;
}

/* Gives each device its own product: from the original, if the driver has just built that for it,
 * and otherwise from the earlier build. */
static bool merge_products(struct twin *twin, const struct build *earlier,
                           const struct program *program, struct device_list rebuilt)
{
    struct build *build = &twin->build;
    const struct device_list all = build->plan->devices;
    struct buf *binaries = arena_alloc(&twin->arena, rebuilt.count * sizeof *binaries);
    for (cl_uint i = 0; i < all.count; i++)
        if (!binaries || !build_separate_result(build, all.at[i]))
            return false;
    program_take_binaries(program->handle, rebuilt, binaries);
    for (cl_uint i = 0; i < all.count; i++) {
        struct product *product = &build_result(build, all.at[i])->product;
        if (i < rebuilt.count) {
            product->binary = binaries[i];
            buf_set(&product->log,
                    span_of(query_build_log(&twin->arena, program->handle, all.at[i])));
            continue;
        }
        const struct product *old = &build_result(earlier, all.at[i])->product;
        buf_set(&product->binary, buf_span(&old->binary));
        buf_set(&product->log, buf_span(&old->log));
        buf_set(&product->kernels, buf_span(&old->kernels));
    }
    build_describe(build, &(struct compilation){program->context, .devices = rebuilt},
                   program->handle);
    return !twin->arena.failed;
}

/* After a call that has built the original for some of the twin's devices only: a twin that has the
 * new binaries for those, and the old ones for the others. NULL where there are no others, or the
 * driver would not have kept them. */
static struct twin *merge_twin(const struct pin *pin, const struct call *call)
{
    const struct program *program = pin->program;
    const struct build *earlier = &pin->twin->build;
    const struct quirks quirks = twin_quirks(pin->twin);
    struct twin *twin = new_twin(call->options);
    struct device_list rebuilt = {0};
    uint64_t bits = 0;
    if (twin && earlier->plan->recipe.stage == call->stage &&
        !earlier->plan->vendor->dialect.one_build_state && !quirks.lists_built_devices_only &&
        understand(call, program->context, &twin->arena, &rebuilt, &bits) &&
        (program->built_for & ~bits) &&
        plan_twin(twin, program, call->stage,
                  join_devices(rebuilt, earlier->plan->devices, &twin->arena), span_of(""))) {
        const cl_uint references = context_references(program->context);
        build_distrust(&twin->build,
                       cause_of(REASON_SOURCE_CHANGED,
                                "the headers changed between the builds for its devices"));
        if (merge_products(twin, earlier, program, rebuilt))
            twin->program = load_binaries(&twin->build, program->context, twin->options);
        twin->context_holds = context_references(program->context) > references;
        twin->serves = true;
        build_release_scan(&twin->build);
    }
    if (twin && twin->program)
        return twin;
    free_twin(twin);
    return NULL;
}

/* The callback must find the twin settled, so the driver does not get it. */
static cl_int call_behind_twin(struct pin *pin, const struct call *call, bool *touched)
{
    struct call plain = *call;
    if (call->notify) {
        plain.notify = NULL;
        plain.data = NULL;
    }
    const cl_int status = call_driver(&plain);
    *touched = !is_untouched(pin, status);
    if (*touched)
        set_twin(pin, status == CL_SUCCESS ? merge_twin(pin, call) : NULL);
    return status;
}

cl_int pass_on(struct pin *pin, const struct call *call)
{
    if (stands_in(pin->twin))
        hand_over(pin);
    const bool has_twin = stands_in(pin->twin);
    bool touched = false;
    const cl_int status = has_twin ? call_behind_twin(pin, call, &touched) : CL_SUCCESS;
    pin->program->was_built_by_driver = true;
    end_build(pin);
    unpin(pin);
    if (touched && call->notify)
        call->notify(call->handle, call->data);
    return has_twin ? status : call_driver(call);
}

/* Makes the twin's object, by compiling it or by loading it. Threads that need it take turns. */
static cl_program make_object(struct pin *pin, bool may_load)
{
    struct twin *twin = pin->twin;
    struct pin turn = pin_program(pin->program->handle);
    begin_build(&turn);
    if (!twin->object) {
        cl_context context = pin->program->context;
        const cl_uint references = context_references(context);
        twin->object = repeat(twin, context, NULL);
        if (!twin->object && may_load && !twin_lacks_code(twin)) {
            twin->object_is_loaded = true;
            twin->object = load_binaries(&twin->build, context, NULL);
        }
        twin->context_holds += twin->object && context_references(context) > references;
    }
    cl_program object = may_load || !twin->object_is_loaded ? twin->object : NULL;
    end_build(&turn);
    unpin(&turn);
    return object;
}

cl_program compiled_object(struct pin *pin)
{
    return pin->twin->program ? pin->twin->program : make_object(pin, false);
}

cl_program program_with_code(struct pin *pin, cl_program handle)
{
    if (!pin->twin || !pin->twin->serves)
        return handle;
    cl_program program = pin->twin->program ? pin->twin->program : make_object(pin, true);
    return program ? program : handle;
}
