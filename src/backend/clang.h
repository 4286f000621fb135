/* clang as a compiler of OpenCL C, for a device that is known only by its target. */
#ifndef CLCC_BACKEND_CLANG_H
#define CLCC_BACKEND_CLANG_H

#include "backend/subprocess.h"
#include "flow/driver_options.h"

/* The platform of a target for which clang is the compiler. */
#define CLANG_PLATFORM "clang"

/* A target with this field has exactly its own extensions and features. Otherwise clang adds those
 * that it knows a SPIR-V device may have. */
#define CLANG_ADDS_NOTHING "exact-features"

enum {
    CLANG_OLDEST = 14 /* the first that has SPIR-V as a target */
};

struct clang {
    const char *path;
    const char *translator; /* llvm-spirv, of the same version of LLVM; NULL if there is none */
    const char *version;    /* the first line of what --version prints */
    long major;
};

/* Finds the latest clang in PATH that has a translator, or else the latest. It returns NULL if
 * there is none. */
const struct clang *clang_find(void);

/* Finds the latest version of one of LLVM's programs in PATH, or returns NULL. */
const char *llvm_program(const char *name);

/* Adds the options that define a target's device macros. Where its record has no list of
 * extensions, clang takes all that it knows. `device` may be NULL. */
void clang_add_device(name_list *command, const struct target *target, cl_device_id device);

/* Returns false, with errors in the log, if the build has an option that no compiler is known to
 * take. */
bool clang_takes_options(const struct plan *plan, struct buf *log);

/* Adds those options of a build that clang knows. `options` may be NULL. */
void clang_add_options(name_list *command, const struct plan *plan,
                       const struct driver_options *options);

/* Gives a command that reads OpenCL C from its input, for the plan's one target, which has no
 * device. */
name_list clang_command(const struct clang *clang, const struct plan *plan);

/* Compiles or links a build to LLVM's IR, which is not optimized. `form` has further options, such
 * as -c for bitcode or -S for text. The units of a link must be bitcode. */
bool clang_compile(const struct build *build, const struct driver_options *options,
                   const char *const *form, struct buf *ir, struct buf *log);

#endif
