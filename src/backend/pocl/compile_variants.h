/* Having PoCL compile variants of a program that it has just built from source.
 *
 * Taking a binary compiles the variants that POCL_BINARY_SPECIALIZE_WG names. But a process can do
 * that only once for a program, PoCL 3 reads the variable only once, and no process compiles both
 * grid forms of one local size. So a copy of the process takes the binary, one for each grid form
 * that needs compiling (see small_grid.h). The variants stay behind in the private cache, and the
 * front end has run only once. */
#ifndef CLCC_BACKEND_POCL_COMPILE_VARIANTS_H
#define CLCC_BACKEND_POCL_COMPILE_VARIANTS_H

#include "backend/step.h"
#include "os/tool/signals.h"

/* PoCL must never see this variable in the child itself. */
#define VARIANTS_VARIABLE "POCL_BINARY_SPECIALIZE_WG"

/* Compiles the wanted variants, other than those whose local size is left to the driver. The
 * program must be for a CPU, its kernels must be described in the step's build, and its binary must
 * not have been taken. It returns how the first copy that failed has ended, or zeros. */
struct command_end pocl_compile_variants(struct step *step, cl_program program, struct span wanted);

#endif
