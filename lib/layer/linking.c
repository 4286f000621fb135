/* clCompileProgram and clLinkProgram. A compile that hits loads nothing: its twin only answers for
 * it. A link that hits hands out the program from the binary itself. */
#include "layer/flow.h"

#include "base/record.h"
#include "build/link.h"
#include "driver/program.h"

struct headers {
    cl_uint count;
    const cl_program *programs;
    const char **names;
};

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

/* False when the driver is to get the call. Only a program without a past is served. */
static bool serve_compile(struct pin *pin, const struct call *call, const struct headers *headers,
                          cl_int *status)
{
    struct program *program = pin->program;
    struct buf embedded = {0};
    struct device_list devices = {0};
    struct twin *twin = program->built_for || program->left_alone ? NULL : new_twin(call->options);
    bool served =
        twin &&
        understand(call, program->context, &twin->build.arena, &devices, &program->built_for) &&
        read_headers(headers, &embedded);
    if (served) {
        const struct recipe recipe = recipe_for(program, twin, STAGE_COMPILE, buf_span(&embedded));
        served = build_plan(&twin->build, &twin->cache, &recipe, devices, NULL) == CL_SUCCESS;
    }
    buf_free(&embedded);
    cl_program built = served ? build_run(&twin->build, program->context, status) : NULL;
    if (served && settle_twin(twin, built, *status)) {
        set_twin(pin, twin);
        return true;
    }
    free_twin(twin);
    /* Whether a failure calls back is the driver's business. */
    program->left_alone |= served;
    return served && !call->notify;
}

static cl_int CL_API_CALL compile_program(cl_program handle, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **names, callback notify, void *data)
{
    struct pin pin = pin_program(handle);
    cl_int status = CL_SUCCESS;
    bool served = false;
    if (pin.program) {
        begin_build(&pin);
        served = serve_compile(&pin, &(struct call){handle, count, devices, options, notify, data},
                               &(struct headers){header_count, headers, names}, &status);
        end_build(&pin);
    }
    unpin(&pin);
    if (served && notify)
        notify(handle, data);
    if (served || (status = withdraw(handle)) != CL_SUCCESS)
        return status;
    return next->clCompileProgram(handle, count, devices, options, header_count, headers, names,
                                  notify, data);
}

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

static cl_program compile_input(void *data)
{
    const struct pin *pin = data;
    cl_program handle = pin->program->handle;
    return repeat_on_original(handle, pin->twin) == CL_SUCCESS &&
                   next->clRetainProgram(handle) == CL_SUCCESS
               ? handle
               : NULL;
}

static struct digest_text device_field(cl_device_id device)
{
    return digest_hex(digest_of((struct span){(const char *)&device, sizeof(cl_device_id)}));
}

/* Tracks a new program whose builds are the driver's. The pin is empty without memory. */
static struct pin adopt_unserved(cl_program handle, cl_context context)
{
    if (next->clRetainProgram(handle) == CL_SUCCESS &&
        !track_program(handle, context, &(struct buf){0}))
        next->clReleaseProgram(handle);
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
        next->clGetProgramBuildInfo(handle, devices.at[i], CL_PROGRAM_BINARY_TYPE, sizeof type,
                                    &type, NULL);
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
    cl_program handle =
        next->clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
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
    struct span *given = program && program->given.size ? arena_alloc(&linker->twin->build.arena,
                                                                      devices.count * sizeof *given)
                                                        : NULL;
    for (cl_uint i = 0; given && i < devices.count; i++)
        given[i] = record_get(buf_span(&program->given), device_field(devices.at[i]).text);
    return given;
}

static bool take_input(struct linker *linker, cl_uint index, struct device_list devices,
                       struct link_input *input)
{
    cl_program handle = linker->handles[index];
    struct pin *pin = &linker->pins[index];
    *pin = pin_maker(handle);
    if (!pin->twin)
        return is_linkable(handle, devices) &&
               link_input_of_program(input, &linker->twin->build.arena, handle,
                                     given_binaries(linker, pin->program, devices), devices,
                                     &linker->twin->cache);

    const struct build *maker = &pin->twin->build;
    if (build_makes_executable(maker) || pin->program->context != linker->context ||
        maker->devices.count != devices.count)
        return false;
    for (cl_uint i = 0; i < devices.count; i++)
        if (maker->devices.at[i].id != devices.at[i])
            return false;
    *input = (struct link_input){.made_by = maker, .compile = compile_input, .data = pin};
    if (pin->twin->serves && maker->recipe.stage == STAGE_COMPILE)
        return true;
    input->program = next->clRetainProgram(handle) == CL_SUCCESS ? handle : NULL;
    return input->program != NULL;
}

static bool plan_link(struct linker *linker)
{
    struct build *build = &linker->twin->build;
    struct device_list devices = {0};
    uint64_t bits = 0;
    struct link_input *inputs = arena_alloc(&build->arena, linker->count * sizeof *inputs);
    if (!inputs || !understand(&linker->call, linker->context, &build->arena, &devices, &bits))
        return false;
    /* From here on, the build releases them. */
    build->recipe = (struct recipe){span_of(""),        .options = linker->twin->options,
                                    .door = DOOR_LAYER, .stage = STAGE_LINK,
                                    .inputs = inputs,   .input_count = linker->count};
    for (cl_uint i = 0; i < linker->count; i++)
        if (!take_input(linker, i, devices, &inputs[i]))
            return false;
    const struct recipe recipe = build->recipe;
    return build_plan(build, &linker->twin->cache, &recipe, devices, NULL) == CL_SUCCESS;
}

/* The application gets the reference that the flow made, and the twin and the table one each. */
static void track_link(struct linker *linker, cl_program handle)
{
    struct twin *twin = linker->twin;
    next->clRetainProgram(handle);
    struct pin pin = settle_twin(twin, handle, CL_SUCCESS) ? adopt_unserved(handle, linker->context)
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
    *handle = build_run(build, linker->context, status);
    link_release(build);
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

static cl_program pass_link_on(const struct linker *linker, cl_int *status)
{
    for (cl_uint i = 0; linker->handles && i < linker->count; i++) {
        struct pin pin = pin_program(linker->handles[i]);
        if (pin.twin)
            repeat_on_original(linker->handles[i], pin.twin);
        unpin(&pin);
    }
    const struct call *call = &linker->call;
    return next->clLinkProgram(linker->context, call->count, call->devices, call->options,
                               linker->count, linker->handles, call->notify, call->data, status);
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           callback notify, void *data, cl_int *status_ret)
{
    struct arena arena = {0};
    struct linker linker = {
        {NULL, count, devices, options, notify, data}, context, input_count, inputs, NULL, NULL};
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
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
}
