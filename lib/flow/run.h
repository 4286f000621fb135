/* Running a planned build through the stages that build.h lists. */
#ifndef CLCC_FLOW_RUN_H
#define CLCC_FLOW_RUN_H

#include "flow/plan.h"

/* Finds the entries and loads them, or compiles and stores what is missing. If all entries are
 * found and no program is needed, as for a compile, it returns NULL with CL_SUCCESS. */
cl_program build_run(struct build *build, cl_context context, cl_int *status);

/* Does the same without ever compiling. The build is counted only if it gives a program. */
cl_program build_load(struct build *build, cl_context context, cl_int *status);

/* Only finds the entries, here or at the remote, and returns whether every result is a hit. It
 * needs no context, and the build can still be run afterwards. */
bool build_find(struct build *build);

#endif
