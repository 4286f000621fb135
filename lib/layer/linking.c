/* clLinkProgram. A link that hits hands out the program from the binary itself. */
#include "base/record.h"
#include "flow/build.h"
#include "flow/link.h"
#include "layer/past.h"
#include "serve/account.h"
#include "target/target.h"

/* Set by libclcc, in a process under the layer, just before a link of its own. */
static _Thread_local bool leaves_next_link;

void leave_next_link(void)
{
    leaves_next_link = true;
}

struct linker {
    struct call call;
    cl_context context;
    cl_uint count;
    const cl_program *handles;
    struct pin *pins; /* of the inputs' makers */
    struct twin *twin;
};

static cl_program compile_pinned_input(void *pin)
{
    cl_program object = compiled_object(pin);
    return object && layer_next->clRetainProgram(object) == CL_SUCCESS ? object : NULL;
}

static struct digest_text device_field(cl_device_id device)
{
    return digest_hex(digest_of((struct span){(const char *)&device, sizeof(cl_device_id)}));
}

/* Tracks a new program whose builds are the driver's. The pin is empty without memory. */
static struct pin adopt_unserved(cl_program handle, cl_context context)
{
    track_program(handle, context, &(struct buf){0});
    const struct pin pin = pin_program(handle);
    if (pin.program)
        pin.program->left_alone = true;
    return pin;
}

static bool is_linkable(cl_program handle, struct device_list devices)
{
    bool linkable = handle != NULL;
    for (cl_uint i = 0; linkable && i < devices.count; i++) {
        cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
        layer_next->clGetProgramBuildInfo(handle, devices.at[i], CL_PROGRAM_BINARY_TYPE,
                                          sizeof type, &type, NULL);
        linkable = type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                   type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
    }
    return linkable;
}

/* PoCL gives no binary of an object that was loaded, so the application's own are kept. */
static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *status)
{
    cl_program handle = layer_next->clCreateProgramWithBinary(context, count, devices, sizes,
                                                              binaries, statuses, status);
    if (handle)
        account_own_binary();
    if (!handle || !is_linkable(handle, (struct device_list){(cl_device_id *)devices, count}))
        return handle;
    struct buf record = {0};
    for (cl_uint i = 0; i < count; i++)
        record_add(&record, device_field(devices[i]).text,
                   (struct span){(const char *)binaries[i], sizes[i]});
    struct pin pin = record.failed ? (struct pin){0} : adopt_unserved(handle, context);
    if (pin.program)
        pin.program->given = record;
    else
        buf_free(&record);
    unpin(&pin);
    return handle;
}

static const struct span *given_binaries(struct linker *linker, const struct program *program,
                                         struct device_list devices)
{
    struct span *given = program && program->given.size
                             ? arena_alloc(&linker->twin->arena, devices.count * sizeof *given)
                             : NULL;
    for (cl_uint i = 0; given && i < devices.count; i++)
        given[i] = record_get(buf_span(&program->given), device_field(devices.at[i]).text);
    return given;
}

/* An object's binary says all about it, unless the driver keeps its constants or its options beside
 * the binary, as Intel's and AMD's GPU drivers do. */
static bool goes_by_its_binary(struct linker *linker, const struct program *program,
                               cl_program handle, struct device_list devices)
{
    if (!is_linkable(handle, devices))
        return false;
    if (program && program->given.size)
        return true;
    struct arena *arena = &linker->twin->arena;
    struct options parsed = {0};
    bool has_flags = false;
    options_parse(&parsed, arena, query_build_options(arena, handle, devices.at[0]), false);
    VEC_EACH(item, &parsed.items)
        has_flags |= item->kind == OPTION_FLAG;
    cl_int status = CL_SUCCESS;
    const struct target *target = target_of(devices.at[0], &linker->twin->cache.memory, &status);
    const bool may_lose_flags = !target || target->vendor->binary.objects_lose_options ||
                                target->vendor->binary.set_options;
    return !(program && program->constants.size) && !(has_flags && may_lose_flags);
}

static bool take_input(struct linker *linker, cl_uint index, struct device_list devices,
                       struct link_input *input)
{
    cl_program handle = linker->handles[index];
    struct pin *pin = &linker->pins[index];
    *pin = pin_maker(handle);
    if (!pin->twin)
        return goes_by_its_binary(linker, pin->program, handle, devices) &&
               link_input_of_program(input, &linker->twin->arena, handle,
                                     given_binaries(linker, pin->program, devices), devices,
                                     &linker->twin->cache);

    const struct build *maker = &pin->twin->build;
    if (maker->plan->is_executable || pin->program->context != linker->context ||
        maker->plan->devices.count != devices.count)
        return false;
    for (cl_uint i = 0; i < devices.count; i++)
        if (maker->plan->devices.at[i] != devices.at[i])
            return false;
    *input = (struct link_input){.made_by = maker, .compile = compile_pinned_input, .data = pin};
    if (pin->twin->serves && !pin->twin->program)
        return true;
    cl_program real = program_with_code(pin, handle);
    input->program = layer_next->clRetainProgram(real) == CL_SUCCESS ? real : NULL;
    return input->program != NULL;
}

static bool plan_link(struct linker *linker)
{
    struct twin *twin = linker->twin;
    struct build_request request = {
        &twin->cache,
        {span_of(""), .options = twin->options, .door = DOOR_LAYER, .stage = STAGE_LINK},
        .inputs = arena_alloc(&twin->arena, linker->count * sizeof(struct link_input))};
    uint64_t bits = 0;
    bool is_known = request.inputs && understand(&linker->call, linker->context, &twin->arena,
                                                 &request.devices, &bits);
    for (; is_known && request.input_count < linker->count; request.input_count++)
        is_known = take_input(linker, (cl_uint)request.input_count, request.devices,
                              &request.inputs[request.input_count]);
    if (is_known)
        return build_plan(&twin->build, &request) == CL_SUCCESS && !twin->arena.failed;
    for (size_t i = 0; i < request.input_count; i++)
        program_release(request.inputs[i].program);
    return false;
}

/* The application gets the reference that the flow made, and the twin one of its own. */
static void track_link(struct linker *linker, cl_program handle)
{
    struct twin *twin = linker->twin;
    layer_next->clRetainProgram(handle);
    struct pin pin = settle_twin(twin, NULL, handle, CL_SUCCESS)
                         ? adopt_unserved(handle, linker->context)
                         : (struct pin){0};
    if (!pin.program)
        return;
    begin_build(&pin);
    set_twin(&pin, twin);
    end_build(&pin);
    unpin(&pin);
    linker->twin = NULL;
}

/* False when the driver is to get the call. */
static bool serve_link(struct linker *linker, cl_program *handle, cl_int *status)
{
    if (!plan_link(linker))
        return false;
    struct build *build = &linker->twin->build;
    *handle = serve_twin(linker->twin, linker->context, NULL, status);
    build_release_inputs(build);
    if (*handle) {
        track_link(linker, *handle);
        return true;
    }
    /* Whether a failure calls back is the driver's business. */
    if (linker->call.notify || *status == CL_OUT_OF_HOST_MEMORY)
        return false;
    *handle = build->failed_program;
    build->failed_program = NULL;
    return true;
}

/* The driver gets the programs that have the inputs' code. */
static cl_program pass_link_on(const struct linker *linker, cl_int *status)
{
    struct arena arena = {0};
    const cl_uint count = linker->handles ? linker->count : 0;
    struct pin *pins = arena_alloc(&arena, count * sizeof *pins);
    cl_program *inputs = pins ? arena_alloc(&arena, count * sizeof(cl_program)) : NULL;
    for (cl_uint i = 0; inputs && i < count; i++) {
        pins[i] = pin_program(linker->handles[i]);
        inputs[i] = program_with_code(&pins[i], linker->handles[i]);
    }
    const struct call *call = &linker->call;
    cl_program linked = layer_next->clLinkProgram(
        linker->context, call->count, call->devices, call->options, linker->count,
        count && inputs ? inputs : linker->handles, call->notify, call->data, status);
    for (cl_uint i = 0; inputs && i < count; i++)
        unpin(&pins[i]);
    arena_free(&arena);
    return linked;
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           callback notify, void *data, cl_int *status_ret)
{
    struct arena arena = {0};
    struct linker linker = {{NULL, count, devices, options, notify, data, .stage = STAGE_LINK},
                            context,
                            input_count,
                            inputs,
                            NULL,
                            NULL};
    const bool is_ours = !leaves_next_link && context && input_count && inputs;
    leaves_next_link = false;
    linker.pins = is_ours ? arena_alloc(&arena, input_count * sizeof *linker.pins) : NULL;
    linker.twin = linker.pins ? new_twin(options) : NULL;

    cl_program handle = NULL;
    cl_int status = CL_SUCCESS;
    const bool served = linker.twin && serve_link(&linker, &handle, &status);
    free_twin(linker.twin);
    for (cl_uint i = 0; linker.pins && i < input_count; i++)
        unpin(&linker.pins[i]);
    arena_free(&arena);
    if (!served)
        return pass_link_on(&linker, status_ret);
    if (status_ret)
        *status_ret = status;
    if (notify)
        notify(handle, data);
    return handle;
}

void install_linking(cl_icd_dispatch *table)
{
    table->clCreateProgramWithBinary = create_with_binary;
    table->clLinkProgram = link_program;
}
