/* clCompileProgram. A compile that hits loads nothing: its twin only answers for it. */
#include "flow/build.h"
#include "layer/past.h"

/* False for anything but well-formed source programs. */
static bool read_headers(const struct headers *headers, struct buf *embedded)
{
    bool done = (headers->count > 0) == (headers->programs != NULL) &&
                (headers->count > 0) == (headers->names != NULL);
    for (cl_uint i = 0; done && i < headers->count; i++) {
        struct arena arena = {0};
        struct pin pin = pin_program(headers->programs[i]);
        const char *text =
            pin.program ? query_program_text(&arena, headers->programs[i], CL_PROGRAM_SOURCE) : "";
        done = *text && headers->names[i];
        embedded_add(embedded, span_of(headers->names[i]), span_of(text));
        unpin(&pin);
        arena_free(&arena);
    }
    return done && !embedded->failed;
}

/* Whether a twin with no program behind it could answer as the driver would. */
static bool can_answer(const struct pin *pin, const struct twin *twin)
{
    const struct quirks quirks = twin_quirks(twin);
    cl_uint all = 0;
    layer_next->clGetProgramInfo(pin->program->handle, CL_PROGRAM_NUM_DEVICES, sizeof all, &all,
                                 NULL);
    return !(quirks.compiles_unshared_only && pin->references > 1) &&
           !(quirks.lists_built_devices_only && twin->build.plan->devices.count != all);
}

/* False when the driver is to get the call. Only a program without a past is served. */
static bool serve(struct pin *pin, const struct call *call, cl_int *status)
{
    struct program *program = pin->program;
    const bool has_past = program->built_for || program->left_alone;
    struct twin *twin = has_past ? NULL : new_twin(call->options);
    if (!twin)
        return false;
    struct build *build = &twin->build;
    struct buf embedded = {0};
    struct device_list devices = {0};
    const bool planned =
        understand(call, program->context, &twin->arena, &devices, &program->built_for) &&
        read_headers(&call->headers, &embedded) &&
        plan_twin(twin, program, STAGE_COMPILE, devices, buf_span(&embedded)) &&
        can_answer(pin, twin);
    buf_free(&embedded);

    if (planned && plan_edits_module(build->plan))
        build_distrust(
            build,
            cause_of(REASON_NO_BINARY,
                     "this driver's objects are not known to keep specialization constants"));
    cl_program built = planned ? serve_twin(twin, program->context, program->handle, status) : NULL;
    if (planned && settle_twin(twin, program->handle, built, *status)) {
        set_twin(pin, twin);
        return true;
    }
    free_twin(twin);
    /* Whether a failure calls back is the driver's business. */
    return planned && !call->notify;
}

/* A program with kernels must not be compiled again. The twin has the kernels, so it is asked. */
static cl_int ask_twin_with_kernels(const struct twin *twin)
{
    if (twin_quirks(twin).compiles_unshared_only)
        return CL_INVALID_OPERATION;
    return layer_next->clBuildProgram(twin->program, 0, NULL, twin->options, NULL, NULL);
}

static cl_int CL_API_CALL compile_program(cl_program handle, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **names, callback notify, void *data)
{
    const struct call call = {handle, count, devices,       options,
                              notify, data,  STAGE_COMPILE, {header_count, headers, names}};
    struct pin pin = pin_program(handle);
    cl_int status = CL_SUCCESS;
    if (!pin.program)
        return call_driver(&call);
    begin_build(&pin);
    const bool served = serve(&pin, &call, &status);
    if (!served && pin.has_kernels && pin.twin && pin.twin->program)
        status = ask_twin_with_kernels(pin.twin);
    else
        status = served ? status : CL_SUCCESS;
    const bool is_refused = !served && status != CL_SUCCESS;
    pin.program->was_compiled |= !is_refused;
    pin.program->left_alone |= !is_refused;
    if (!served && !is_refused) {
        if (!pin.twin || pin.twin->build.plan->recipe.stage == STAGE_LINK)
            set_twin(&pin, NULL);
        return pass_on(&pin, &call);
    }
    end_build(&pin);
    unpin(&pin);
    if (served && notify)
        notify(handle, data);
    return status;
}

void install_compiling(cl_icd_dispatch *table)
{
    table->clCompileProgram = compile_program;
}
