/* Kernels' declarations, put together from their stored descriptions (driver/kernels.h). */
#ifndef CLCC_SIGNATURE_H
#define CLCC_SIGNATURE_H

#include "base/span.h"

/* "saxpy(float a, global const float *x)". */
const char *kernel_signature(struct span kernel);

const char *argument_declaration(struct span argument);

/* "global", "local", "constant" or "private". */
const char *address_space_name(struct span argument);

#endif
