/* Compiling through comgr, with the actions and options that the ROCm driver would use. */
#ifndef CLCC_BACKEND_AMD_COMPILE_H
#define CLCC_BACKEND_AMD_COMPILE_H

#include "backend/family.h"

/* The family's compiler. */
cl_int amd_compile(const struct build *build, const struct driver_options *options,
                   struct product *product);

#endif
