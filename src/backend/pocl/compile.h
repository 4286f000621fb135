/* Compiling with PoCL, without the code that nobody wants. */
#ifndef CLCC_BACKEND_POCL_COMPILE_H
#define CLCC_BACKEND_POCL_COMPILE_H

#include "backend/step.h"

bool pocl_compile(struct step *step);

/* Readies the child for a step that builds from source. Call it after driver_plan. */
void pocl_begin_build(struct step *step);

/* Call it before driver_take. It describes the kernels, and returns false if
 * the binary is not to be taken or the private cache cannot be worked in. With `without_generic`,
 * the binary will hold placeholders instead of generic code. */
bool pocl_ready_to_take(struct step *step, cl_program program, bool without_generic);

#endif
