/* Writes the declaration of a kernel as text, from the description that its entry holds.
 * store/kernels.h describes those records. The text lasts until the tool exits. */
#ifndef CLCC_CATALOG_DECLARATION_H
#define CLCC_CATALOG_DECLARATION_H

#include "base/span.h"

/* Returns text such as "saxpy(float a, global const float *x)". */
const char *kernel_declaration(struct span kernel);

/* Returns text such as "global const float *x". */
const char *argument_declaration(struct span argument);

/* Returns "global", "local", "constant" or "private". */
const char *address_space_name(struct span argument);

#endif
