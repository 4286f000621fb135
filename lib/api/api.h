/* What stands behind the opaque types of clcc.h. */
#ifndef CLCC_API_API_H
#define CLCC_API_API_H

#include "clcc.h"
#include "flow/load_by_name.h"

struct clcc_cache {
    struct cache cache;
};

struct clcc_report {
    struct build build;
    struct packed packed;
    struct buf source;
    struct error error; /* of a call that failed before there were results */
    struct buf all_logs;
    struct late_answers *late; /* NULL where the results describe their kernels */
    struct digest_text *keys;  /* of the results, in their order */
};

/* Makes the report fit to hand out: it no longer refers to the cache or the caller's strings.
 * `program` is the one that was built, or NULL. */
void report_finish(clcc_report *report, cl_program program);

#endif
