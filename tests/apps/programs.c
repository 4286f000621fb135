/* An application that knows nothing of clcc. In one context it builds each file in turn, launches
 * the file's first kernel once with a local size of 64, and prints what that wrote. The kernel's
 * one argument is a `global int *`. PROGRAMS_OPTIONS holds the build options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "whole_file.h"

enum {
    MAX_KERNELS = 256,
    GROUP_SIZE = 64,
    ITEMS = 4 * GROUP_SIZE
};

static cl_kernel first_kernel(cl_program program)
{
    char names[MAX_KERNELS * 64];
    CHECK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
    /* A loaded program may list its kernels in another order, so the alphabet decides. */
    const char *first = strtok(names, ";");
    for (const char *name; first && (name = strtok(NULL, ";"));)
        first = strcmp(name, first) < 0 ? name : first;
    CHECK(!first);
    return make_kernel(program, first);
}

int main(int argc, char **argv)
{
    const struct machine machine = open_machine(1);
    for (int i = 1; i < argc; i++) {
        cl_int values[ITEMS] = {0};
        cl_program program =
            program_from_file(&machine, argv[i], false, getenv("PROGRAMS_OPTIONS"));
        cl_kernel kernel = first_kernel(program);
        cl_mem buffer = buffer_argument(machine.context, kernel, 0, sizeof values, values);
        launch(machine.queues[0], kernel, ITEMS, GROUP_SIZE, buffer, sizeof values, values);
        printf("%d\n", values[0]);
        if (buffer)
            clReleaseMemObject(buffer);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
    }
    close_machine(&machine);
    return EXIT_SUCCESS;
}
