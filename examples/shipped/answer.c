/* An application that carries its kernels inside it. It prints its kernel's result, and whether
 * that took a compiler. Makefile.am and CMakeLists.txt each build it. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <clcc.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static void check(cl_int status, const clcc_report *report)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%sOpenCL error %d\n", clcc_report_log(report, NULL), status);
    exit(EXIT_FAILURE);
}

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int status = CL_SUCCESS;
    check(clGetPlatformIDs(1, &platform, NULL), NULL);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, NULL);

    clcc_report *report = NULL;
    clcc_cache *cache = clcc_cache_open(NULL, 0, &status);
    check(status, NULL);
    status = clcc_cache_add_pack_memory(cache, kernels, kernels_size, &report);
    check(status, report);
    cl_program program = clcc_load(cache, context, 0, NULL, "answer.cl", NULL, &report, &status);
    check(status, report);
    clcc_cache_close(cache);

    cl_int answer = 0;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof answer, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "answer", NULL);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), NULL);
    check(clEnqueueTask(queue, kernel, 0, NULL, NULL), NULL);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL),
          NULL);
    printf("%d %s\n", answer, clcc_outcome_name(clcc_report_outcome(report, NULL)));

    clcc_report_free(report);
    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseProgram(program);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
