#include "example.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#endif

void check(cl_int status, const char *file, int line)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s:%d: OpenCL error %d\n", file, line, status);
    exit(EXIT_FAILURE);
}

bool kernels_execute(void)
{
    return getenv("TEST_NO_EXECUTION") == NULL;
}

struct machine open_machine(cl_uint most)
{
    struct machine machine = {0};
    cl_platform_id platforms[16];
    cl_uint count = 0;
    if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count && i < 16 && machine.count == 0; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, most, machine.devices,
                           &machine.count) != CL_SUCCESS)
            machine.count = 0;
    if (machine.count == 0) {
        fputs("no OpenCL device was found\n", stderr);
        exit(EXIT_FAILURE);
    }
    if (machine.count > most)
        machine.count = most;

    cl_int status = CL_SUCCESS;
    machine.context = clCreateContext(NULL, machine.count, machine.devices, NULL, NULL, &status);
    CHECK(status);
    for (cl_uint i = 0; i < machine.count && kernels_execute(); i++) {
        machine.queues[i] = clCreateCommandQueue(machine.context, machine.devices[i], 0, &status);
        CHECK(status);
    }
    return machine;
}

void close_machine(const struct machine *machine)
{
    for (cl_uint i = 0; i < machine->count && kernels_execute(); i++)
        clReleaseCommandQueue(machine->queues[i]);
    clReleaseContext(machine->context);
}

cl_kernel make_kernel(cl_program program, const char *name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

cl_mem buffer_argument(cl_context context, cl_kernel kernel, cl_uint index, size_t size, void *data)
{
    if (!kernels_execute())
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, data, &status);
    CHECK(status);
    CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer));
    return buffer;
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items, size_t group_size,
            cl_mem result, size_t size, void *into)
{
    if (!kernels_execute())
        return;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group_size, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, size, into, 0, NULL, NULL));
}

cl_uint random_below(cl_uint limit)
{
    static uint64_t state;
    state = (state ? state : (uint64_t)time(NULL)) * 6364136223846793005U + 1442695040888963407U;
    return (cl_uint)(state >> 33) % limit;
}

double now_ms(void)
{
#ifdef _WIN32
    LARGE_INTEGER ticks;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart * 1e3 / (double)per_second.QuadPart;
#else
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
#endif
}

int conclude(const char *name, bool correct, const clcc_report *report, double first_result_ms)
{
    const char *outcome = clcc_outcome_name(clcc_report_outcome(report, NULL));
    if (!kernels_execute()) {
        printf("%s: not run, %s\n", name, outcome);
        return EXIT_SUCCESS;
    }
    printf("%s: %s, %s, first result after %.1f ms\n", name, correct ? "correct" : "WRONG", outcome,
           first_result_ms);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
