/* clBuildProgram. */
#include "flow/build.h"
#include "layer/past.h"
#include "serve/serve.h"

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

static cl_int serve(struct pin *pin, const struct call *call, enum sequel *sequel)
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
    const cl_int status = serve(&pin, &call, &sequel);
    if (sequel == SEQUEL_PASS_ON)
        return pass_on(&pin, &call);
    end_build(&pin);
    unpin(&pin);
    if (sequel == SEQUEL_NOTIFY && notify)
        notify(handle, data);
    return status;
}

void install_building(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
}
