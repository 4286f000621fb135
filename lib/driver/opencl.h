/* The one table through which clcc calls OpenCL. It needs no more than OpenCL 1.2.
 * loader.c fills it with the ICD loader's exports, and the layer with its next layer's calls. */
#ifndef CLCC_DRIVER_OPENCL_H
#define CLCC_DRIVER_OPENCL_H

#include <CL/cl.h>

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

/* Those of later versions, which may be NULL. */
#define OPENCL_LATER_CALLS(X) X(clCreateProgramWithIL) X(clSetProgramSpecializationConstant)

struct opencl {
#define OPENCL_MEMBER(name) __typeof__(name) *(name);
    OPENCL_CALLS(OPENCL_MEMBER)
    OPENCL_LATER_CALLS(OPENCL_MEMBER)
#undef OPENCL_MEMBER
};

extern struct opencl opencl;

/* "CL_INVALID_VALUE" and the like; "an unknown OpenCL error" otherwise. */
const char *opencl_error_name(cl_int code);

#endif
