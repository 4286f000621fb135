/* Serving an application's build, as the library and the layer both do. It composes the calls of
 * flow/build.h, and leaves what is slow to the worker. */
#ifndef CLCC_SERVE_SERVE_H
#define CLCC_SERVE_SERVE_H

#include "flow/build.h"

/* All that an application's build is looked for in. */
#define SERVE_SCOPE (FIND_PORTABLE | FIND_REMOTE)

struct serving {
    cl_context context;
    cl_program program; /* as in struct compilation */
    enum argument_info arguments;
};

/* Finds the entries and loads them, or compiles what is missing and has it stored. Then it counts
 * the build. A compile that hits needs no program, so that gives NULL with CL_SUCCESS. */
cl_program serve_build(struct build *build, const struct serving *serving, cl_int *status);

/* Does the same without ever compiling. The build is counted only if it gives a program. */
cl_program serve_without_compiler(struct build *build, const struct serving *serving,
                                  cl_int *status);

/* build_compile, with the remarks by which `clcc run --summary` can tell of a crash in it. */
cl_program serve_compile(struct build *build, const struct compilation *compilation,
                         cl_int *status);

#endif
