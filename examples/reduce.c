/* A kernel from a file with a header, and the log when it does not compile.
 * usage: reduce [KERNEL-FILE] */
#include <stdio.h>
#include <stdlib.h>

#include "../kernels/reduce_op.h"
#include "example.h"

enum {
    GROUPS = 16,
    GROUP_SIZE = 16,
    ITEMS = GROUPS * GROUP_SIZE
};

static float reduce_on_host(cl_uint op, const float *values)
{
    float result = values[0];
    for (size_t i = 1; i < GROUP_SIZE; i++) {
        if (op == REDUCE_SUM)
            result += values[i];
        else if (op == REDUCE_MIN ? values[i] < result : values[i] > result)
            result = values[i];
    }
    return result;
}

int main(int argc, char **argv)
{
    /* Multiples of 1/64 add up exactly, in any order. */
    float in[ITEMS];
    float out[GROUPS] = {0};
    for (size_t i = 0; i < ITEMS; i++)
        in[i] = (float)random_below(1 << 16) / 64 - 512;

    const struct machine machine = open_machine(1);
    const double start = now_ms();

    clcc_report *report = NULL;
    const char *path = argc > 1 ? argv[1] : "kernels/reduce.cl";
    cl_program program = clcc_build_file(NULL, machine.context, 0, NULL, path, NULL, &report, NULL);
    if (!program) {
        fputs(clcc_report_log(report, NULL), stderr);
        clcc_report_free(report);
        close_machine(&machine);
        return EXIT_FAILURE;
    }

    cl_kernel kernel = make_kernel(program, "reduce");
    cl_mem out_buffer = buffer_argument(machine.context, kernel, 0, sizeof out, out);
    cl_mem in_buffer = buffer_argument(machine.context, kernel, 1, sizeof in, in);
    CHECK(clSetKernelArg(kernel, 3, GROUP_SIZE * sizeof(float), NULL));

    bool correct = true;
    double first_result_ms = 0;
    for (cl_uint op = REDUCE_SUM; op <= REDUCE_MAX; op++) {
        CHECK(clSetKernelArg(kernel, 2, sizeof op, &op));
        launch(machine.queues[0], kernel, ITEMS, GROUP_SIZE, out_buffer, sizeof out, out);
        if (op == REDUCE_SUM)
            first_result_ms = now_ms() - start;
        for (size_t group = 0; group < GROUPS; group++)
            correct &= out[group] == reduce_on_host(op, &in[group * GROUP_SIZE]);
    }

    const int status = conclude("reduce", correct, report, first_result_ms);
    clReleaseMemObject(in_buffer);
    clReleaseMemObject(out_buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clcc_report_free(report);
    close_machine(&machine);
    return status;
}
