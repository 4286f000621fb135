/* Threads that each compile a source of their own, and then link it with a given object at once. */
#ifndef TESTS_THREADED_LINKS_H
#define TESTS_THREADED_LINKS_H

#include "../../examples/example.h"

/* The source has a kernel `k(global int *)` that writes f() plus the addend. */
struct threaded_link {
    cl_program object; /* defines `uint f(void)` */
    cl_program linked; /* the caller releases it */
    unsigned addend;
    cl_int status;
};

/* At most 16. */
void link_together(const struct machine *machine, struct threaded_link *links, size_t count);

#endif
