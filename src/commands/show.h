/* The part of `clcc show` that is also fuzzed. */
#ifndef CLCC_COMMANDS_SHOW_H
#define CLCC_COMMANDS_SHOW_H

#include "base/span.h"

/* Writes the declaration of a kernel as text, from the description that its entry holds.
 * store/kernels.h describes those records. The text lasts until the tool exits.
 * Returns text such as "saxpy(float a, global const float *x)". */
const char *kernel_declaration(struct span kernel);

#endif
