/* Prints all that OpenCL tells about a program or a kernel, in a form that is equal from run to
 * run, so that runs with and without the layer can be compared with diff. */
#ifndef TESTS_ANSWERS_H
#define TESTS_ANSWERS_H

#include "../../examples/example.h"

enum program_answers {
    WITH_KERNEL_LIST = 1 << 0,
    WITH_LOG = 1 << 1,
};

void print_program(const struct machine *machine, cl_program program, unsigned answers);

/* `program` is the one that the kernel should name. */
void print_kernel(const struct machine *machine, cl_kernel kernel, cl_program program);

/* Runs a kernel whose first argument is a `global int *`, and gives what it wrote, or the error. */
cl_int value_of(const struct machine *machine, cl_uint device, cl_kernel kernel);

/* Prints that value or, where nothing executes, the word for the kernel's code. */
void print_value(const struct machine *machine, cl_uint device, cl_kernel kernel);

/* A function by the address that the device's platform gives for it, or NULL. */
void *extension_address(const struct machine *machine, const char *name);

bool device_is(const struct machine *machine, const char *name);

/* The other drivers pull the code away from under a program's kernels. */
bool refuses_rebuild_under_kernels(const struct machine *machine);

#endif
