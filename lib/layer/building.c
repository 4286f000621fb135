/* clBuildProgram, and the calls that end a twin's time. */
#include "layer/layer.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "build/queue.h"
#include "driver/program.h"

typedef void(CL_CALLBACK *callback)(cl_program program, void *data);

/* The application's call. */
struct call {
    cl_program handle;
    cl_uint count;
    const cl_device_id *devices;
    const char *options;
    callback notify;
    void *data;
};

/* What is left to do once the program is free for other builds: a callback may start one. */
enum sequel {
    SEQUEL_NONE,
    SEQUEL_NOTIFY,
    SEQUEL_PASS_ON, /* the driver gets the call as it came */
};

static void build_as_twin_was(cl_program handle, const struct twin *twin)
{
    cl_device_id devices[64];
    cl_uint count = 0;
    VEC_EACH(device, &twin->build.devices)
        devices[count++] = device->id;
    next->clBuildProgram(handle, count, devices, twin->options, NULL, NULL);
}

/* Before a call whose effect depends on the program's past, in a way that only the driver knows:
 * gives the original that past. */
static void hand_over(struct pin *pin)
{
    if (pin->twin)
        build_as_twin_was(pin->program->handle, pin->twin);
    set_twin(pin, NULL);
}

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
    struct twin *twin = calloc(1, sizeof *twin);
    if (!twin)
        return false;
    struct build *build = &twin->build;
    twin->options = call->options ? arena_copy(&build->arena, span_of(call->options)) : NULL;
    const struct recipe recipe = {buf_span(&program->source), .options = twin->options,
                                  .door = DOOR_LAYER, .program = program->handle};
    if (!cache_open(&twin->cache, &(struct cache_request){0}) ||
        build_plan(build, &twin->cache, &recipe, devices, NULL) != CL_SUCCESS) {
        free_twin(twin);
        return false;
    }

    /* What a failure leaves of the earlier build is the driver's business. */
    if (pin->twin && !build_is_cached(build))
        hand_over(pin);
    const cl_uint references = context_references(program->context);
    twin->program = build_run(build, program->context, status);
    twin->watched = twin->program && queue_wants_launches(build);
    program->left_alone = *status != CL_SUCCESS && twin_target(twin)->vendor->failure_sticks;
    scan_free(&build->scan);
    if (twin->program == program->handle) {
        program_release(twin->program);
        twin->program = NULL;
        build_slim(build);
    }
    twin->context_holds = twin->program && context_references(program->context) > references;
    if (!twin->program && !twin->watched) {
        free_twin(twin);
        twin = NULL;
    }
    set_twin(pin, twin);
    return true;
}

/* The call's devices, and a bit for each. False for a call that is wrong or unusual. */
static bool understand(const struct call *call, cl_context context, struct arena *arena,
                       struct device_list *devices, uint64_t *bits)
{
    struct device_list all;
    if ((call->data && !call->notify) ||
        query_context_devices(arena, context, &all) != CL_SUCCESS || all.count > 64 ||
        device_list_choose(arena, all, call->count, call->devices, devices) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < devices->count; i++)
        *bits |= UINT64_C(1) << device_list_find(all, devices->at[i]);
    return true;
}

static cl_int serve(struct pin *pin, const struct call *call, enum sequel *sequel)
{
    struct program *program = pin->program;
    cl_int status = CL_SUCCESS;
    if (pin->has_kernels && pin->twin &&
        (status = ask_twin_with_kernels(pin->twin, call, sequel)) != CL_SUCCESS)
        return status;

    *sequel = SEQUEL_PASS_ON;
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

/* Gives what the twin says to a build while it has kernels. */
static cl_int withdraw(cl_program handle)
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

void leave_alone(cl_program handle)
{
    withdraw(handle);
}

static cl_int CL_API_CALL compile_program(cl_program handle, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **names, callback notify, void *data)
{
    const cl_int status = withdraw(handle);
    return status != CL_SUCCESS
               ? status
               : next->clCompileProgram(handle, count, devices, options, header_count, headers,
                                        names, notify, data);
}

/* An executable is no input for a link, but only the driver knows how it refuses one. */
static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           callback notify, void *data, cl_int *status)
{
    for (cl_uint i = 0; inputs && i < input_count; i++) {
        struct pin pin = pin_program(inputs[i]);
        if (pin.twin)
            build_as_twin_was(inputs[i], pin.twin);
        unpin(&pin);
    }
    return next->clLinkProgram(context, count, devices, options, input_count, inputs, notify, data,
                               status);
}

void install_building(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
}
