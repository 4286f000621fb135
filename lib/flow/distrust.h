/* Entries that release 0.2.0 may have stored wrongly. They have the same keys as the right ones,
 * and are known by the "revision" field that their META section lacks. A look-up passes over them,
 * and the next build replaces them. All other entries of that release still hit. */
#ifndef CLCC_FLOW_DISTRUST_H
#define CLCC_FLOW_DISTRUST_H

#include "flow/build.h"

enum {
    CHECKS_REVISION = 1
};

/* Why the entry must not serve this build, or NULL if it may. */
const char *distrust_reason(const struct build *build, const struct result *result,
                            const struct entry *entry, const struct meta *meta);

#endif
