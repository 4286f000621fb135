/* Telling what became of a build. One record of each result feeds the cache's journal, the trace,
 * and the remarks of a `clcc run --summary`.
 *
 * For such a run, the variable below names a folder. It gets a journal of that run alone, and a
 * file of remarks. The remarks say what a journal cannot, and need no cache. The file is a record
 * (base/record.h) to which each remark is appended with one write. A remark is a field, and its
 * value is a record:
 *
 *     compiling   build, name       the driver's compiler has been called
 *     compiled    build             and has returned
 *     not-hit     outcome, reason, detail, name
 *     binary                        the layer has seen a program being made from binaries
 *     library                       a build has come through the library or the tool, whose
 *                                   binaries are clcc's own
 *
 * Every remark also has the field `application`. */
#ifndef CLCC_SERVE_ACCOUNT_H
#define CLCC_SERVE_ACCOUNT_H

#include "flow/build.h"

#define SUMMARY_VARIABLE "CLCC_RUN_JOURNAL"

/* The tool creates this file in the folder. */
#define RUN_REMARKS_FILE "remarks"

#define RUN_REMARK_COMPILING "compiling"
#define RUN_REMARK_COMPILED "compiled"
#define RUN_REMARK_NOT_HIT "not-hit"
#define RUN_REMARK_BINARY "binary"
#define RUN_REMARK_LIBRARY "library"

enum {
    RUN_REMARKS_FULL = 32 * 1024 * 1024 /* nothing is added to a file of this size */
};

/* For a build that has ended. */
void account_build(const struct build *build);

/* `kind` is RUN_REMARK_COMPILING or RUN_REMARK_COMPILED. */
void account_compiler(const struct build *build, const char *kind);

void account_own_binary(void);

#endif
