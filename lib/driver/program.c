#include "driver/program.h"

#include "base/limits.h"

cl_program program_compile(cl_context context, struct device_list devices, struct span source,
                           const char *options, cl_int *status)
{
    cl_program program =
        opencl.clCreateProgramWithSource(context, 1, &source.data, &source.size, status);
    if (!program)
        return NULL;
    void (*leave_alone)(cl_program) =
        (void (*)(cl_program))query_extension(devices.at[0], LEAVE_ALONE_FUNCTION);
    if (leave_alone)
        leave_alone(program);
    *status = opencl.clBuildProgram(program, devices.count, devices.at, options, NULL, NULL);
    return program;
}

cl_program program_compile_own(cl_program program, struct device_list devices, const char *options,
                               cl_int *status)
{
    *status = opencl.clRetainProgram(program);
    if (*status != CL_SUCCESS)
        return NULL;
    *status = opencl.clBuildProgram(program, devices.count, devices.at, options, NULL, NULL);
    return program;
}

static cl_int take_binaries(cl_program program, struct device_list built, struct buf *binaries,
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
    const cl_int status = take_binaries(program, devices, binaries, &arena);
    for (cl_uint i = 0; status != CL_SUCCESS && i < devices.count; i++)
        buf_free(&binaries[i]);
    arena_free(&arena);
    return status;
}

cl_program program_load(cl_context context, const struct vendor *vendor, struct device_list devices,
                        const struct span *binaries, const char *options, cl_int *status)
{
    struct arena arena = {0};
    size_t *sizes = arena_alloc(&arena, devices.count * sizeof *sizes);
    const unsigned char **bytes = arena_alloc(&arena, devices.count * sizeof *bytes);
    *status = sizes && bytes ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; *status == CL_SUCCESS && i < devices.count; i++) {
        const struct span binary =
            vendor->prepare_binary ? vendor->prepare_binary(binaries[i], &arena) : binaries[i];
        sizes[i] = binary.size;
        bytes[i] = (const unsigned char *)binary.data;
        if (binary.size == 0)
            *status = arena.failed ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_BINARY;
    }

    cl_program program = NULL;
    if (*status == CL_SUCCESS)
        program = opencl.clCreateProgramWithBinary(context, devices.count, devices.at, sizes, bytes,
                                                   NULL, status);
    if (program && *status == CL_SUCCESS)
        *status = opencl.clBuildProgram(program, devices.count, devices.at, options, NULL, NULL);
    arena_free(&arena);
    if (*status == CL_SUCCESS)
        return program;
    program_release(program);
    return NULL;
}

void program_release(cl_program program)
{
    if (program)
        opencl.clReleaseProgram(program);
}
