/* clcc makes every OpenCL call through one table, `opencl`. It requires no more than OpenCL 1.2.
 *
 * In the tool and the library, loader.h fills the table with the functions of the process's OpenCL.
 * The layer fills it with the functions of the next layer. A call that the library
 * starts to make must also be added to layer/dispatch.c. */
#ifndef CLCC_OPENCL_CALLS_H
#define CLCC_OPENCL_CALLS_H

#include <CL/cl.h>
#include <stdbool.h>

#define OPENCL_CALLS(X)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetExtensionFunctionAddressForPlatform)                                                    \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clGetContextInfo)                                                                            \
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
    X(clReleaseKernel)

/* These calls came after OpenCL 1.2, so their members of the table may be NULL. */
#define OPENCL_LATER_CALLS(X) X(clCreateProgramWithIL) X(clSetProgramSpecializationConstant)

/* Only the tool makes these. */
#define OPENCL_TOOL_CALLS(X)                                                                       \
    X(clGetPlatformIDs)                                                                            \
    X(clCreateContext)                                                                             \
    X(clReleaseContext)                                                                            \
    X(clSetKernelArg)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clReleaseCommandQueue)                                                                       \
    X(clCreateBuffer)                                                                              \
    X(clReleaseMemObject)                                                                          \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)                                                                         \
    X(clGetExtensionFunctionAddress)                                                               \
    X(clCreateImage)                                                                               \
    X(clCreateSampler)                                                                             \
    X(clReleaseSampler)                                                                            \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueReadImage)                                                                          \
    X(clFinish)

#define EVERY_OPENCL_CALL(X) OPENCL_CALLS(X) OPENCL_LATER_CALLS(X) OPENCL_TOOL_CALLS(X)

struct opencl {
#define OPENCL_MEMBER(name) __typeof__(name) *(name);
    EVERY_OPENCL_CALL(OPENCL_MEMBER)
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
