/* What `clcc why` says about one build on one device, and how that is printed. */
#ifndef CLCC_EXPLAIN_EXPLANATION_H
#define CLCC_EXPLAIN_EXPLANATION_H

#include "explain/inputs.h"

struct explanation {
    struct inputs inputs;
    const char *name;
    const char *when; /* "" for a build that is only planned */
    enum outcome outcome;
    const char *reason;
    uint64_t count; /* how often the build had this outcome and reason */
    difference_list causes;
    const struct stored *nearest;
};

typedef VEC(struct explanation) explanation_list;

/* Prints to stdout. Unless `in_full`, only the first changed lines of each file are shown, and only
 * the changed part of a long line. */
void explanation_print(const struct explanation *explanation, bool in_full);

json_t *explanation_json(const struct explanation *explanation);

#endif
