/* Intel's offline compiler for its GPUs, libocloc. It takes a command line, and files in memory. */
#ifndef CLCC_BACKEND_INTEL_OCLOC_H
#define CLCC_BACKEND_INTEL_OCLOC_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"

#define OCLOC_NAME "libocloc.so"

/* Call this before anything else. */
bool ocloc_load(struct error *why);

struct ocloc_file {
    const char *name;
    struct span bytes;
};

/* Fill in a zeroed call, run it, and free it. */
struct ocloc_call {
    VEC(const char *) arguments;
    VEC(struct ocloc_file) inputs;
    VEC(struct ocloc_file) outputs; /* among them "stdout.log" */
    struct arena arena;
};

/* `arguments` ends in NULL. */
void ocloc_add(struct ocloc_call *call, const char *const *arguments);

/* Adds the bytes under that name, and the option that names them. */
void ocloc_add_file(struct ocloc_call *call, const char *name, struct span bytes);

/* Returns 0, or an error that is one of OpenCL's or ocloc's own. */
int ocloc_run(struct ocloc_call *call);

/* Returns the first output whose name ends in the suffix. It is empty if there is none. */
struct span ocloc_output(const struct ocloc_call *call, const char *suffix);

void ocloc_free(struct ocloc_call *call);

#endif
