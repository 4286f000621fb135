/* The calls that are later than OpenCL 1.2. A DLL that imported them would not load where
 * OpenCL.dll lacks them, as Wine's does. */

#include <CL/cl.h>

#include "os/windows/wide.h"

typedef void(any_function)(void);

static any_function *from_loader(const char *name)
{
    return (any_function *)GetProcAddress(GetModuleHandleW(L"OpenCL.dll"), name);
}

cl_program CL_API_CALL clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                             cl_int *errcode_ret)
{
    __typeof__(clCreateProgramWithIL) *call =
        (__typeof__(call))from_loader("clCreateProgramWithIL");
    if (!call && errcode_ret)
        *errcode_ret = CL_INVALID_OPERATION;
    return call ? call(context, il, length, errcode_ret) : NULL;
}

cl_int CL_API_CALL clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id,
                                                      size_t spec_size, const void *spec_value)
{
    __typeof__(clSetProgramSpecializationConstant) *call =
        (__typeof__(call))from_loader("clSetProgramSpecializationConstant");
    return call ? call(program, spec_id, spec_size, spec_value) : CL_INVALID_OPERATION;
}
