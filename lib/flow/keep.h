/* The stage of a build that stores what was compiled. */
#ifndef CLCC_FLOW_KEEP_H
#define CLCC_FLOW_KEEP_H

#include "flow/build.h"

/* Stores a miss as an entry. A failed or uncached build is stored as a record, for the sake of its
 * log. A miss that cannot be stored becomes uncached. */
void build_keep(struct build *build, struct result *result);

#endif
