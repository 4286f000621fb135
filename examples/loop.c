/* A kernel from a string. The key goes by content, so `clcc build kernels/loop.cl` serves it. */
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

/* make quotes the lines of kernels/loop.cl into this file. */
static const char *const source =
#include "examples/loop.cl.inc"
    ;

enum {
    LENGTH = 1000,
    ITEMS = 256,
    GROUP_SIZE = 64
};

int main(void)
{
    const cl_uint length = LENGTH;
    cl_int src[LENGTH];
    cl_uint first[ITEMS];
    cl_uint count[ITEMS];
    cl_int out[ITEMS] = {0};
    for (size_t i = 0; i < LENGTH; i++)
        src[i] = (cl_int)random_below(2001) - 1000;
    for (size_t i = 0; i < ITEMS; i++) {
        first[i] = random_below(LENGTH);
        count[i] = random_below(2 * LENGTH);
    }

    const struct machine machine = open_machine(1);
    const double start = now_ms();

    clcc_report *report = NULL;
    cl_int error = CL_SUCCESS;
    cl_program program =
        clcc_build_source(NULL, machine.context, 0, NULL, 1, &source, NULL, NULL, &report, &error);
    if (!program)
        fputs(clcc_report_log(report, NULL), stderr);
    CHECK(error);

    cl_kernel kernel = make_kernel(program, "loop");
    cl_mem buffers[] = {
        buffer_argument(machine.context, kernel, 0, sizeof out, out),
        buffer_argument(machine.context, kernel, 1, sizeof src, src),
        buffer_argument(machine.context, kernel, 3, sizeof first, first),
        buffer_argument(machine.context, kernel, 4, sizeof count, count),
    };
    CHECK(clSetKernelArg(kernel, 2, sizeof length, &length));
    launch(machine.queues[0], kernel, ITEMS, GROUP_SIZE, buffers[0], sizeof out, out);
    const double first_result_ms = now_ms() - start;

    bool correct = true;
    for (size_t i = 0; i < ITEMS; i++) {
        cl_int sum = 0;
        for (cl_uint j = 0; j < count[i]; j++)
            sum += src[(first[i] + j) % LENGTH];
        correct &= out[i] == sum;
    }

    const int status = conclude("loop", correct, report, first_result_ms);
    for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clcc_report_free(report);
    close_machine(&machine);
    return status;
}
