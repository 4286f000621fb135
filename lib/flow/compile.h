/* The stage of a build that runs the driver's compiler, and takes what it has made. */
#ifndef CLCC_FLOW_COMPILE_H
#define CLCC_FLOW_COMPILE_H

#include "flow/build.h"

/* Builds from source for `devices`, which must be among the plan's, and returns NULL if that fails.
 * The result of each device gets its log and its outcome. If a header or a variable has changed
 * since the plan was made, the build becomes uncached. */
cl_program build_compile(struct build *build, cl_context context, struct device_list devices,
                         cl_int *status);

/* Does the work of both build_compile and build_take with the policy's compiler. */
cl_int build_compile_without_device(struct build *build);

/* After build_compile, describes the kernels in each result, or only names them where describing
 * is slow. With `with_binaries`, each miss also gets its binary. A miss that cannot be stored
 * becomes uncached. */
void build_take(struct build *build, cl_context context, cl_program program,
                struct device_list devices, bool with_binaries);

/* Whether the specialization constants are written into a copy of the module, because the driver's
 * binary might not keep them. The recipe's own program cannot then be the one that is compiled. */
bool build_edits_module(const struct build *build);

#endif
