/* Compiling with the machine's own driver. This is the library's flow, under a policy that suits a
 * child. Other back ends use the parts, and put hooks of their own into the step's policy. */
#ifndef CLCC_BACKEND_DRIVER_DRIVER_H
#define CLCC_BACKEND_DRIVER_DRIVER_H

#include "backend/backend.h"

/* Plans the request's recipe for the step's device, into the step's build. */
bool driver_plan(struct step *step);

/* Runs that build, and brings the entry's state up to date. */
bool driver_run(struct step *step);

/* Does both. */
bool driver_compile(struct step *step);

/* The policy's usual hooks. */
bool driver_before_take(struct build *build, cl_program program);
bool driver_before_store(struct build *build);

#endif
