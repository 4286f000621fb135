#include "opencl/program.h"

#include "base/limits.h"
#include "base/record.h"

void program_keep_from_layer(cl_program program, cl_device_id device)
{
    void (*leave_alone)(cl_program) =
        (void (*)(cl_program))query_extension(device, LEAVE_ALONE_FUNCTION);
    if (program && leave_alone)
        leave_alone(program);
}

cl_program program_create(cl_context context, cl_device_id device, struct span source,
                          cl_int *status)
{
    cl_program program =
        opencl.clCreateProgramWithSource(context, 1, &source.data, &source.size, status);
    program_keep_from_layer(program, device);
    return program;
}

cl_int program_build(cl_program program, struct device_list devices, const char *options)
{
    return opencl.clBuildProgram(program, devices.count, devices.at, options, NULL, NULL);
}

cl_int program_compile_object(cl_program program, struct device_list devices, const char *options,
                              struct span embedded)
{
    struct arena arena = {0};
    VEC(cl_program) headers = {0};
    VEC(const char *) names = {0};
    cl_context context = NULL;
    cl_int status =
        opencl.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    struct cursor cursor = {.rest = embedded};
    for (struct span header;
         status == CL_SUCCESS && record_next_named(&cursor, "header", &header);) {
        cl_program text =
            program_create(context, devices.at[0], record_get(header, "text"), &status);
        if (text && !(VEC_PUSH(&arena, &names, record_text(header, "name")) &&
                      VEC_PUSH(&arena, &headers, text))) {
            program_release(text);
            status = CL_OUT_OF_HOST_MEMORY;
        }
    }
    if (status == CL_SUCCESS)
        status = opencl.clCompileProgram(program, devices.count, devices.at, options,
                                         (cl_uint)headers.count, headers.at, names.at, NULL, NULL);
    VEC_EACH(header, &headers)
        program_release(*header);
    arena_free(&arena);
    return status;
}

static void CL_CALLBACK keep_program(cl_program program, void *kept)
{
    if (opencl.clRetainProgram(program) == CL_SUCCESS)
        *(cl_program *)kept = program;
}

cl_program program_link(cl_context context, struct device_list devices, const cl_program *inputs,
                        cl_uint count, const char *options, bool with_callback, cl_int *status)
{
    void (*leave_alone)(void) = query_extension(devices.at[0], LEAVE_LINK_FUNCTION);
    if (leave_alone)
        leave_alone();
    cl_program kept = NULL;
    cl_program program = opencl.clLinkProgram(context, devices.count, devices.at, options, count,
                                              inputs, with_callback ? keep_program : NULL,
                                              with_callback ? &kept : NULL, status);
    if (!program)
        return kept;
    program_release(kept);
    return program;
}

static cl_int ask_for_binaries(cl_program program, struct device_list built, struct buf *binaries,
                               struct arena *arena)
{
    struct device_list slots;
    cl_int status = query_program_devices(arena, program, &slots);
    if (status != CL_SUCCESS)
        return status;
    size_t *sizes = arena_alloc(arena, slots.count * sizeof *sizes);
    char **bytes = arena_alloc(arena, slots.count * sizeof *bytes);
    if (!sizes || !bytes)
        return CL_OUT_OF_HOST_MEMORY;

    size_t answered = 0;
    status = opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, slots.count * sizeof *sizes,
                                     sizes, &answered);
    if (status != CL_SUCCESS)
        return status;
    /* After a build for some of its devices, PoCL 3.1 answers for those alone. */
    if (answered != slots.count * sizeof *sizes) {
        if (answered != built.count * sizeof *sizes || built.count > slots.count)
            return CL_INVALID_BINARY;
        slots = built;
    }

    for (cl_uint i = 0; i < built.count; i++) {
        const cl_uint slot = device_list_find(slots, built.at[i]);
        if (slot == slots.count || bytes[slot] || sizes[slot] > MAX_SECTION_SIZE)
            return CL_INVALID_BINARY;
        bytes[slot] = buf_reserve(&binaries[i], sizes[slot]);
        buf_resize(&binaries[i], bytes[slot] ? sizes[slot] : 0);
        arena->failed |= binaries[i].failed;
    }
    /* Not every driver honours a NULL for a binary that is not wanted. */
    size_t total = 0;
    for (cl_uint slot = 0; slot < slots.count; slot++) {
        total += sizes[slot];
        if (!bytes[slot])
            bytes[slot] = arena_reserve(arena, sizes[slot] + 1);
    }
    if (arena->failed)
        return CL_OUT_OF_HOST_MEMORY;
    return total ? opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                                           slots.count * sizeof *bytes, bytes, NULL)
                 : CL_SUCCESS;
}

cl_int program_take_binaries(cl_program program, struct device_list devices, struct buf *binaries)
{
    struct arena arena = {0};
    const cl_int status = ask_for_binaries(program, devices, binaries, &arena);
    for (cl_uint i = 0; status != CL_SUCCESS && i < devices.count; i++)
        buf_free(&binaries[i]);
    arena_free(&arena);
    return status;
}

static cl_program unless_failed(cl_program program, cl_int status)
{
    if (status == CL_SUCCESS)
        return program;
    program_release(program);
    return NULL;
}

cl_program program_load_object(cl_context context, const struct load_hooks *hooks,
                               struct device_list devices, const struct span *binaries,
                               cl_int *status)
{
    struct arena arena = {0};
    size_t *sizes = arena_alloc(&arena, devices.count * sizeof *sizes);
    const unsigned char **bytes = arena_alloc(&arena, devices.count * sizeof *bytes);
    *status = sizes && bytes ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; *status == CL_SUCCESS && i < devices.count; i++) {
        const struct span binary =
            hooks && hooks->prepare ? hooks->prepare(binaries[i], &arena) : binaries[i];
        sizes[i] = binary.size;
        bytes[i] = (const unsigned char *)binary.data;
        if (binary.size == 0)
            *status = arena.failed ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_BINARY;
    }

    cl_program program = NULL;
    if (*status == CL_SUCCESS)
        program = opencl.clCreateProgramWithBinary(context, devices.count, devices.at, sizes, bytes,
                                                   NULL, status);
    for (cl_uint i = 0; *status == CL_SUCCESS && i < devices.count; i++)
        if (hooks && hooks->is_unpacked &&
            !hooks->is_unpacked((struct span){(const char *)bytes[i], sizes[i]}))
            *status = CL_OUT_OF_RESOURCES;
    arena_free(&arena);
    return unless_failed(program, *status);
}

cl_program program_load(cl_context context, const struct load_hooks *hooks,
                        struct device_list devices, const struct span *binaries,
                        const char *options, cl_int *status)
{
    cl_program program = program_load_object(context, hooks, devices, binaries, status);
    if (program)
        *status = program_build(program, devices, options);
    return unless_failed(program, *status);
}

void program_release(cl_program program)
{
    if (program)
        opencl.clReleaseProgram(program);
}

/* ---- SPIR-V modules ---- */

bool device_takes_spirv(cl_device_id device)
{
    struct arena arena = {0};
    const bool takes =
        strstr(query_device_text(&arena, device, CL_DEVICE_IL_VERSION), "SPIR-V") != NULL;
    arena_free(&arena);
    return takes;
}

static bool has_core_call(cl_device_id device)
{
    struct arena arena = {0};
    const bool has =
        strncmp(query_device_text(&arena, device, CL_DEVICE_VERSION), "OpenCL 2.1", 10) >= 0;
    arena_free(&arena);
    return has && opencl.clCreateProgramWithIL;
}

cl_program module_create(cl_context context, cl_device_id device, struct span module,
                         struct span constants, cl_int *status)
{
    __typeof__(opencl.clCreateProgramWithIL) create =
        has_core_call(device)
            ? opencl.clCreateProgramWithIL
            : (__typeof__(create))query_extension(device, "clCreateProgramWithILKHR");
    *status = CL_INVALID_OPERATION;
    if (!create ||
        (constants.size && !(has_core_call(device) && opencl.clSetProgramSpecializationConstant)))
        return NULL;
    cl_program program = create(context, module.data, module.size, status);
    struct cursor cursor = {.rest = constants};
    uint64_t id = 0;
    for (struct field field; program && *status == CL_SUCCESS && record_next(&cursor, &field);)
        if (parse_number(field.name, &id))
            *status = opencl.clSetProgramSpecializationConstant(program, (cl_uint)id,
                                                                field.value.size, field.value.data);
    if (*status == CL_SUCCESS)
        return program;
    program_release(program);
    return NULL;
}
