/* One program for all the devices of a platform, run on each.
 * usage: saxpy [KERNEL-FILE] */
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

enum {
    LENGTH = 1000,
    GROUP_SIZE = 64,
    ITEMS = (LENGTH + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_SIZE
};

static bool run_on(cl_context context, cl_command_queue queue, cl_kernel kernel)
{
    /* Small whole numbers keep the result exact, whether or not the device fuses the steps. */
    const cl_uint length = LENGTH;
    const float a = (float)random_below(100) + 1;
    float x[LENGTH];
    float y[LENGTH];
    float result[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
        x[i] = (float)random_below(1000);
        y[i] = (float)random_below(1000);
    }

    CHECK(clSetKernelArg(kernel, 0, sizeof length, &length));
    CHECK(clSetKernelArg(kernel, 1, sizeof a, &a));
    cl_mem x_buffer = buffer_argument(context, kernel, 2, sizeof x, x);
    cl_mem y_buffer = buffer_argument(context, kernel, 3, sizeof y, y);
    launch(queue, kernel, ITEMS, GROUP_SIZE, y_buffer, sizeof result, result);
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);

    bool correct = true;
    for (size_t i = 0; i < LENGTH; i++)
        correct &= result[i] == a * x[i] + y[i];
    return correct;
}

int main(int argc, char **argv)
{
    const struct machine machine = open_machine(MAX_DEVICES);
    const double start = now_ms();

    clcc_report *report = NULL;
    const char *path = argc > 1 ? argv[1] : "kernels/saxpy.cl";
    cl_program program = clcc_build_file(NULL, machine.context, 0, NULL, path, NULL, &report, NULL);
    int status = EXIT_FAILURE;
    if (program) {
        cl_kernel kernel = make_kernel(program, "saxpy");
        bool correct = run_on(machine.context, machine.queues[0], kernel);
        const double first_result_ms = now_ms() - start;
        for (cl_uint i = 1; i < machine.count; i++)
            correct &= run_on(machine.context, machine.queues[i], kernel);
        status = conclude("saxpy", correct, report, first_result_ms);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
    } else {
        fputs(clcc_report_log(report, NULL), stderr);
    }
    clcc_report_free(report);
    close_machine(&machine);
    return status;
}
