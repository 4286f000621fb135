/* clcc makes every OpenCL call through one table, `opencl`. It requires no more than OpenCL 1.2.
 *
 * In the tool and the library, loader.c fills the table with the functions that the ICD loader
 * exports. The layer fills it with the functions of the next layer. A call that the library
 * starts to make must also be added to layer/dispatch.c. */
#ifndef CLCC_OPENCL_CALLS_H
#define CLCC_OPENCL_CALLS_H

#include <CL/cl.h>
#include <stdbool.h>

#define OPENCL_CALLS(X)                                                                            \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetExtensionFunctionAddressForPlatform)                                                    \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clGetContextInfo)                                                                            \
    X(clReleaseContext)                                                                            \
    X(clCreateProgramWithSource)                                                                   \
    X(clCreateProgramWithBinary)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clCompileProgram)                                                                            \
    X(clLinkProgram)                                                                               \
    X(clGetProgramInfo)                                                                            \
    X(clGetProgramBuildInfo)                                                                       \
    X(clRetainProgram)                                                                             \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelArgInfo)                                                                          \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clReleaseKernel)                                                                             \
    X(clSetKernelArg)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clReleaseCommandQueue)                                                                       \
    X(clCreateBuffer)                                                                              \
    X(clReleaseMemObject)                                                                          \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)

/* These calls came after OpenCL 1.2, so their members of the table may be NULL. */
#define OPENCL_LATER_CALLS(X) X(clCreateProgramWithIL) X(clSetProgramSpecializationConstant)

struct opencl {
#define OPENCL_MEMBER(name) __typeof__(name) *(name);
    OPENCL_CALLS(OPENCL_MEMBER)
    OPENCL_LATER_CALLS(OPENCL_MEMBER)
#undef OPENCL_MEMBER
};

extern struct opencl opencl;

/* Returns the name of an error code, such as "CL_INVALID_VALUE". For a code that it does not list,
 * it returns "an unknown OpenCL error". */
const char *opencl_error_name(cl_int code);

/* Returns true if the error is a shortage of memory or resources. Such an error may pass, and says
 * nothing about the binary that was being loaded. */
static inline bool opencl_error_is_passing(cl_int status)
{
    return status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES ||
           status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

#endif
