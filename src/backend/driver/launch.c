#include "backend/driver/launch.h"

cl_int launch_kernel(cl_context context, cl_device_id device, cl_program program, const char *name,
                     const size_t *global, void *out, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = opencl.clCreateKernel(program, name, &status);
    cl_command_queue queue =
        kernel ? opencl.clCreateCommandQueue(context, device, 0, &status) : NULL;
    cl_mem buffer =
        queue ? opencl.clCreateBuffer(context, CL_MEM_WRITE_ONLY, size, NULL, &status) : NULL;
    if (buffer)
        status = opencl.clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    if (status == CL_SUCCESS)
        status = opencl.clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, NULL, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = opencl.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, out, 0, NULL, NULL);
    if (buffer)
        opencl.clReleaseMemObject(buffer);
    if (queue)
        opencl.clReleaseCommandQueue(queue);
    if (kernel)
        opencl.clReleaseKernel(kernel);
    return status;
}
