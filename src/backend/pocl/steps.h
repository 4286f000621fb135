/* The parts of PoCL's back end, which pocl.c puts into its table. */
#ifndef CLCC_BACKEND_POCL_STEPS_H
#define CLCC_BACKEND_POCL_STEPS_H

#include "backend/driver/driver.h"

bool pocl_gather(struct step *step);
bool pocl_specialize(struct step *step);

#endif
