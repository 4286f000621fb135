#include "layer/past.h"

#include "flow/compile.h"
#include "flow/plan.h"
#include "flow/repeat.h"

static bool has_same_constants(const struct program *program, const struct twin *twin)
{
    return span_equal(buf_span(&program->constants), twin->build.recipe.constants);
}

/* A link's twin is the application's own handle, so there is nothing to repeat. */
static bool stands_in(const struct twin *twin)
{
    return twin && twin->build.recipe.stage != STAGE_LINK;
}

void hand_over(struct pin *pin)
{
    const struct program *program = pin->program;
    if (stands_in(pin->twin)) {
        /* Some drivers keep the constants of a module's first build. */
        const bool may_repeat = has_same_constants(program, pin->twin) &&
                                !(pin->twin->build.is_module && program->was_built_by_driver);
        cl_program repeated =
            may_repeat ? build_repeat(&pin->twin->build, program->context, program->handle) : NULL;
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
        layer_next->clGetProgramBuildInfo(pin->program->handle, pin->twin->build.devices.at[0].id,
                                          CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL);
    return state != CL_BUILD_ERROR;
}

/* Loads the build's binaries, for the devices in their order. */
static cl_program load_binaries(const struct build *build, cl_context context, const char *options)
{
    struct arena arena = {0};
    const struct device_list devices = build_devices(build, &arena);
    struct span *binaries = arena_alloc(&arena, devices.count * sizeof *binaries);
    const struct vendor *vendor = build_vendor(build);
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    for (cl_uint i = 0; binaries && i < devices.count; i++)
        binaries[i] = buf_span(&build->devices.at[i].result->product.binary);
    if (!arena.failed)
        program = build_makes_executable(build)
                      ? program_load(context, &vendor->load, devices, binaries, options, &status)
                      : program_load_object(context, &vendor->load, devices, binaries, &status);
    arena_free(&arena);
    return program;
}

/* Fills the results from the original, which the driver has just built. */
static void take_from_original(struct build *build, const struct program *program,
                               struct device_list devices)
{
    struct buf *binaries = arena_alloc(&build->arena, devices.count * sizeof *binaries);
    if (binaries)
        program_take_binaries(program->handle, devices, binaries);
    for (cl_uint i = 0; binaries && i < devices.count; i++) {
        struct result *result = build_result(build, devices.at[i]);
        buf_free(&result->product.binary);
        result->product.binary = binaries[i];
        result_uncached(result, build->uncached);
        buf_set(&result->product.log,
                span_of(query_build_log(&build->arena, program->handle, devices.at[i])));
    }
    build_take(build, program->context, program->handle, devices, false);
}

static void keep_other_devices(struct build *build, const struct build *earlier,
                               struct device_list rebuilt)
{
    VEC_EACH(device, &earlier->devices) {
        if (device_list_find(rebuilt, device->id) < rebuilt.count)
            continue;
        struct result *copy = arena_alloc(&build->arena, sizeof *copy);
        if (!copy || !VEC_PUSH(&build->arena, &build->results, copy))
            return;
        *copy = (struct result){.device = device->id, .target = device->result->target};
        result_uncached(copy, build->uncached);
        buf_set(&copy->product.binary, buf_span(&device->result->product.binary));
        buf_set(&copy->product.log, buf_span(&device->result->product.log));
        buf_set(&copy->product.kernels, buf_span(&device->result->product.kernels));
        VEC_PUSH(&build->arena, &build->devices, (struct build_device){device->id, copy});
    }
}

/* After a call that has built the original for some of the twin's devices only: a twin that has the
 * new binaries for those, and the old ones for the others. NULL where there are no others, or the
 * driver would not have kept them. */
static struct twin *merge_twin(const struct pin *pin, const struct call *call)
{
    const struct program *program = pin->program;
    const struct build *earlier = &pin->twin->build;
    const struct vendor *vendor = twin_target(pin->twin)->vendor;
    struct twin *twin = new_twin(call->options);
    struct device_list rebuilt = {0};
    uint64_t bits = 0;
    if (twin && earlier->recipe.stage == call->stage && !vendor->one_build_state &&
        !vendor->lists_built_devices_only &&
        understand(call, program->context, &twin->build.arena, &rebuilt, &bits) &&
        (program->built_for & ~bits)) {
        struct build *build = &twin->build;
        const struct recipe recipe = recipe_for(program, twin, call->stage, span_of(""));
        const cl_uint references = context_references(program->context);
        if (build_plan(build, &twin->cache, &policy_of_layer, &recipe, rebuilt, NULL) ==
            CL_SUCCESS) {
            because(&build->uncached, REASON_SOURCE_CHANGED,
                    "the headers changed between the builds for its devices");
            take_from_original(build, program, rebuilt);
            keep_other_devices(build, earlier, rebuilt);
            twin->program =
                build->arena.failed ? NULL : load_binaries(build, program->context, twin->options);
        }
        twin->context_holds = context_references(program->context) > references;
        twin->serves = true;
        scan_free(&build->scan);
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
        twin->object = build_repeat(&twin->build, context, NULL);
        if (!twin->object && may_load) {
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
