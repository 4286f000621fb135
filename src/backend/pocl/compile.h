/* Compiling with PoCL, without the code that nobody wants. */
#ifndef CLCC_BACKEND_POCL_COMPILE_H
#define CLCC_BACKEND_POCL_COMPILE_H

#include "backend/step.h"

bool pocl_compile(struct step *step);
bool pocl_specialize(struct step *step);

#endif
