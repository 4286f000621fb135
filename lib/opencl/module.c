#include "opencl/module.h"

#include "base/record.h"
#include "opencl/program.h"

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
