/* What stands in for a kernel's result on the test drivers that execute nothing. */
#ifndef TESTS_MACHINE_CODE_H
#define TESTS_MACHINE_CODE_H

#include <clcc.h>

/* Prints "code-HASH", a hash of the instructions that the device would run for the kernel. The
 * driver is asked directly, so no layer sees the question or can change the answer. The harness's
 * `prints` turns the word into the value that such code writes. Any failure ends the program. */
void print_machine_code(cl_kernel kernel, cl_device_id device);

#endif
