#include "backend/step.h"

#include "cli/tool.h"

cl_context step_context(struct step *step)
{
    static struct map contexts;
    const struct device *device = step->device;
    if (!device->id)
        return NULL;
    cl_context context = map_get(&contexts, span_of(device->label));
    cl_int status = CL_SUCCESS;
    if (!context)
        context = opencl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!context)
        die(EXIT_ENVIRONMENT, "cannot open device %s: %s (%d)", device->label,
            opencl_error_name(status), status);
    need_memory(map_put(&contexts, &tool.arena, span_of(device->label), context));
    return context;
}

bool step_is_wanted(struct step *step)
{
    const char *job = step->request.job;
    return !*job || file_exists(job) || fail(&step->reply.fault, FAULT_ABSENT, "the job is gone");
}

/* ---- Small kernels ---- */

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
