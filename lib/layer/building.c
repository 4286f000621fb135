/* Building and compiling the application's own programs. */
#include "flow/build.h"
#include "layer/past.h"
#include "serve/serve.h"

/* ---- clBuildProgram ---- */

/* What is left to do once the program is free for other builds: a callback may start one. */
enum sequel {
    SEQUEL_NONE,
    SEQUEL_NOTIFY,
    SEQUEL_PASS_ON, /* the driver gets the call as it came */
};

/* A driver that refuses a build calls back at once or not at all, so nothing is waited for. */
static _Thread_local bool was_called_back;

static void CL_CALLBACK note_callback(cl_program program, void *data)
{
    (void)program, (void)data;
    was_called_back = true;
}

/* A program with kernels must not be built again. Drivers differ in whether they check, in what
 * they check first, and in whether they call back. The twin has the kernels, so it is asked. */
static cl_int ask_twin_with_kernels(const struct twin *twin, const struct call *call,
                                    enum sequel *sequel)
{
    struct call question = *call;
    question.handle = twin->program;
    question.notify = NULL;
    question.data = call->notify ? NULL : call->data;
    const cl_int status = call_driver(&question);
    was_called_back = false;
    question.notify = note_callback;
    if (status != CL_SUCCESS && call->notify)
        call_driver(&question);
    *sequel = was_called_back ? SEQUEL_NOTIFY : SEQUEL_NONE;
    return status;
}

/* Whether a new program must be compiled in the original's place, and serve as its twin. A rebuild
 * must not put the old code, or the old log, under a new key. */
static bool needs_new_program(const struct program *program, const struct build *build,
                              struct digest options)
{
    const struct quirks quirks = quirks_of(build->plan->targets[0]);
    const bool may_be_skipped =
        build->plan->is_module ||
        (quirks.skips_same_options && digest_equal(options, program->last_options));
    if (build->uncached.reason == REASON_DISABLED)
        return false;
    return (program->built_for && (may_be_skipped || quirks.keeps_old_logs)) ||
           plan_edits_module(build->plan);
}

/* Runs the flow. False when the original is still to get the call. */
static bool run_flow(struct pin *pin, const struct call *call, struct device_list devices,
                     cl_int *status)
{
    struct program *program = pin->program;
    struct twin *twin = new_twin(call->options);
    if (!twin)
        return false;
    if (!plan_twin(twin, program, STAGE_BUILD, devices, span_of(""))) {
        free_twin(twin);
        return false;
    }

    const struct digest options = digest_of(span_of(call->options));
    const bool anew = needs_new_program(program, &twin->build, options);
    program->last_options = options;
    cl_program own = anew ? NULL : program->handle;
    /* What a failure leaves of the earlier build is the driver's business. */
    if (!anew && pin->twin && !build_find(&twin->build, SERVE_SCOPE))
        hand_over(pin);
    const cl_uint references = context_references(program->context);
    cl_program built = serve_twin(twin, program->context, own, status);
    program->left_alone = *status != CL_SUCCESS && twin_quirks(twin).failure_sticks;
    const bool is_useful = settle_twin(twin, own, built, *status);
    twin->context_holds = twin->program && context_references(program->context) > references;
    program->was_built_by_driver |= !anew && !twin->serves;
    if (is_useful)
        set_twin(pin, twin);
    else if (!anew && !(pin->twin && is_untouched(pin, *status)))
        set_twin(pin, NULL);
    if (!is_useful)
        free_twin(twin);
    return is_useful || !anew;
}

static cl_int serve_build_call(struct pin *pin, const struct call *call, enum sequel *sequel)
{
    struct program *program = pin->program;
    cl_int status = CL_SUCCESS;
    if (pin->has_kernels && pin->twin && pin->twin->program &&
        (status = ask_twin_with_kernels(pin->twin, call, sequel)) != CL_SUCCESS)
        return status;

    *sequel = SEQUEL_PASS_ON;
    /* What a build makes of an object is the driver's business: Intel's only links it. */
    if (program->was_compiled)
        hand_over(pin);
    if (program->left_alone || program->was_compiled || (pin->has_kernels && !pin->twin))
        return status;

    struct arena arena = {0};
    struct device_list devices = {0};
    uint64_t bits = 0;
    /* A twin stands for the whole program, so its build must leave nothing of an earlier one. */
    const bool served = understand(call, program->context, &arena, &devices, &bits) &&
                        (program->built_for & ~bits) == 0 && run_flow(pin, call, devices, &status);
    const bool started = served && (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE);
    /* The flow builds in the context's order, and PoCL stops at the first device that fails. */
    const bool other_log =
        served && status != CL_SUCCESS && call->devices && call->devices[0] != devices.at[0];
    arena_free(&arena);
    program->built_for |= bits;
    /* After a build that does not start, as for bad options, drivers differ in whether they call
     * back, and in what is left of the program. */
    program->left_alone |= !started;
    if (!other_log && (started || (served && !call->notify)))
        *sequel = SEQUEL_NOTIFY;
    else if (!pin->twin)
        set_twin(pin, NULL);
    return status;
}

static cl_int CL_API_CALL build_program(cl_program handle, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        callback notify, void *data)
{
    const struct call call = {handle, count, devices, options, notify, data, .stage = STAGE_BUILD};
    struct pin pin = pin_program(handle);
    enum sequel sequel = SEQUEL_PASS_ON;
    if (!pin.program)
        return call_driver(&call);
    begin_build(&pin);
    const cl_int status = serve_build_call(&pin, &call, &sequel);
    if (sequel == SEQUEL_PASS_ON)
        return pass_on(&pin, &call);
    end_build(&pin);
    unpin(&pin);
    if (sequel == SEQUEL_NOTIFY && notify)
        notify(handle, data);
    return status;
}

/* ---- clCompileProgram ----
 *
 * A compile that hits loads nothing: its twin only answers for it. */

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
static bool serve_compile_call(struct pin *pin, const struct call *call, cl_int *status)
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
static cl_int ask_twin_to_compile(const struct twin *twin)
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
    const bool served = serve_compile_call(&pin, &call, &status);
    if (!served && pin.has_kernels && pin.twin && pin.twin->program)
        status = ask_twin_to_compile(pin.twin);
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

void install_building(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
}
