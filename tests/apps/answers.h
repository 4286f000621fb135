/* Prints all that OpenCL tells about a program or a kernel, in a form that is equal from run to
 * run, so that runs with and without the layer can be compared with diff. */
#ifndef TESTS_ANSWERS_H
#define TESTS_ANSWERS_H

#include "../../examples/example.h"

void print_program(const struct machine *machine, cl_program program, bool with_kernel_list);

/* `program` is the one that the kernel should name. */
void print_kernel(const struct machine *machine, cl_kernel kernel, cl_program program);

/* Runs a kernel whose first argument is a `global int *`, and gives what it wrote, or the error. */
cl_int value_of(const struct machine *machine, cl_uint device, cl_kernel kernel);

bool device_is(const struct machine *machine, const char *name);

#endif
