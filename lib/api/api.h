/* What stands behind the opaque types of clcc.h. */
#ifndef CLCC_API_API_H
#define CLCC_API_API_H

#include "clcc.h"
#include "flow/build.h"

struct clcc_cache {
    struct cache cache;
};

struct clcc_report {
    struct build build;
    struct arena arena; /* for what the recipe borrows, like these three */
    struct buf source;
    struct buf headers; /* of a pack's bundle, if that had to be compiled */
    struct buf recipe;
    struct error error; /* of a call that failed before there were results */
    struct buf all_logs;
    struct late_answers *late; /* NULL where the results describe their kernels */
    struct digest_text *keys;  /* of the results, in their order */
};

/* Loads the program of that name from the cache's packs, or compiles the source that they have of
 * it. If it does not get as far as a build, it sets the report's error. docs/internals.md has the
 * records. */
cl_program load_by_name(clcc_report *report, const char *name, cl_context context,
                        const struct build_request *request, cl_int *status);

/* Takes the status of planning, and sets the report's error if that has failed. */
bool report_is_planned(clcc_report *report, cl_int status);

/* Makes the report fit to hand out: it no longer refers to the cache or the caller's strings.
 * `program` is the one that was built, or NULL. */
void report_finish(clcc_report *report, cl_program program);

#endif
