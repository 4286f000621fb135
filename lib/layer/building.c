/* clBuildProgram, and the calls that end a twin's time. */
#include "layer/flow.h"

#include <sched.h>
#include <stdatomic.h>

/* What is left to do once the program is free for other builds: a callback may start one. */
enum sequel {
    SEQUEL_NONE,
    SEQUEL_NOTIFY,
    SEQUEL_PASS_ON, /* the driver gets the call as it came */
};

static void CL_CALLBACK note_callback(cl_program program, void *called)
{
    (void)program;
    atomic_store((atomic_bool *)called, true);
}

/* A program with kernels must not be built again. Drivers differ in whether they check, in what
 * they check first, and in whether they call back. The twin has the kernels, so it is asked. */
static cl_int ask_twin_with_kernels(const struct twin *twin, const struct call *call,
                                    enum sequel *sequel)
{
    atomic_bool called = false;
    const cl_int status = next->clBuildProgram(twin->program, call->count, call->devices,
                                               call->options, call->notify ? note_callback : NULL,
                                               call->notify ? &called : call->data);
    while (status == CL_SUCCESS && call->notify && !atomic_load(&called))
        sched_yield();
    *sequel = atomic_load(&called) ? SEQUEL_NOTIFY : SEQUEL_NONE;
    return status;
}

static cl_uint context_references(cl_context context)
{
    cl_uint count = 0;
    next->clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* Runs the flow. False when it did not get as far as the driver. */
static bool run_flow(struct pin *pin, const struct call *call, struct device_list devices,
                     cl_int *status)
{
    struct program *program = pin->program;
    struct twin *twin = new_twin(call->options);
    if (!twin)
        return false;
    const struct recipe recipe = recipe_for(program, twin, STAGE_BUILD, span_of(""));
    if (build_plan(&twin->build, &twin->cache, &recipe, devices, NULL) != CL_SUCCESS) {
        free_twin(twin);
        return false;
    }

    /* A rebuild that the driver would skip must not put the old code under a new key. A new program
     * is compiled in its place, and serves as a twin. */
    const struct digest options = digest_of(span_of(call->options));
    const bool may_be_skipped =
        twin->build.is_module || (twin_target(twin)->vendor->skips_same_options &&
                                  digest_equal(options, program->last_options));
    const bool anew =
        program->built_for && may_be_skipped && twin->cache.no_writing.reason != REASON_DISABLED;
    program->last_options = options;
    if (anew)
        twin->build.recipe.program = NULL;
    /* What a failure leaves of the earlier build is the driver's business. */
    else if (pin->twin && !build_is_cached(&twin->build))
        hand_over(pin);
    const cl_uint references = context_references(program->context);
    cl_program built = build_run(&twin->build, program->context, status);
    program->left_alone = *status != CL_SUCCESS && twin_target(twin)->vendor->failure_sticks;
    const bool is_useful = settle_twin(twin, built, *status);
    twin->context_holds = twin->program && context_references(program->context) > references;
    set_twin(pin, is_useful ? twin : NULL);
    if (!is_useful)
        free_twin(twin);
    return is_useful || !anew;
}

static cl_int serve(struct pin *pin, const struct call *call, enum sequel *sequel)
{
    struct program *program = pin->program;
    cl_int status = CL_SUCCESS;
    if (pin->has_kernels && pin->twin &&
        (status = ask_twin_with_kernels(pin->twin, call, sequel)) != CL_SUCCESS)
        return status;

    *sequel = SEQUEL_PASS_ON;
    /* What a build makes of an object is the driver's business. */
    if (pin->twin && pin->twin->build.recipe.stage == STAGE_COMPILE)
        hand_over(pin);
    if (program->left_alone || (pin->has_kernels && !pin->twin))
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
    else
        hand_over(pin);
    return status;
}

static cl_int CL_API_CALL build_program(cl_program handle, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        callback notify, void *data)
{
    const struct call call = {handle, count, devices, options, notify, data};
    struct pin pin = pin_program(handle);
    enum sequel sequel = SEQUEL_PASS_ON;
    cl_int status = CL_SUCCESS;
    if (pin.program) {
        begin_build(&pin);
        status = serve(&pin, &call, &sequel);
        end_build(&pin);
    }
    unpin(&pin);
    if (sequel == SEQUEL_PASS_ON)
        return next->clBuildProgram(handle, count, devices, options, notify, data);
    if (sequel == SEQUEL_NOTIFY && notify)
        notify(handle, data);
    return status;
}

cl_int withdraw(cl_program handle)
{
    struct pin pin = pin_program(handle);
    cl_int status = CL_SUCCESS;
    if (!pin.program)
        return status;
    begin_build(&pin);
    if (pin.twin && pin.has_kernels)
        status = next->clBuildProgram(pin.twin->program, 0, NULL, pin.twin->options, NULL, NULL);
    if (status == CL_SUCCESS) {
        hand_over(&pin);
        pin.program->left_alone = true;
    }
    end_build(&pin);
    unpin(&pin);
    return status;
}

struct pin pin_with_code(cl_program handle)
{
    struct pin pin = pin_program(handle);
    if (!pin.twin || pin.twin->program)
        return pin;
    unpin(&pin);
    withdraw(handle);
    return pin_program(handle);
}

void install_building(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
}
