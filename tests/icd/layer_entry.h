/* The entry points that the tests' layers share. */
#ifndef TESTS_LAYER_ENTRY_H
#define TESTS_LAYER_ENTRY_H

#include <CL/cl_layer.h>

#pragma GCC visibility push(hidden)

extern const cl_icd_dispatch *next;

/* Each layer's own: puts its calls into the table. */
void install(cl_icd_dispatch *table);

cl_int answer(const void *value, size_t size, size_t room, void *into, size_t *size_ret);

#pragma GCC visibility pop

#endif
