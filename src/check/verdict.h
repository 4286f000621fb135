/* The one verdict of a check, from its results, its limits and any baseline. */
#ifndef CLCC_CHECK_VERDICT_H
#define CLCC_CHECK_VERDICT_H

#include "check/baseline.h"

/* From the least to the worst. */
enum cell_status {
    CELL_NOT_MEANT,
    CELL_PASSED,
    CELL_WARNED,
    CELL_KNOWN, /* it fails, as the baseline knows */
    CELL_UNCHECKED,
    CELL_SLOW,
    CELL_SPILLS,
    CELL_LAUNCH,
    CELL_ERROR,
};

enum cell_status cell_status(const struct cell *cell);

/* A finding, with all the cells that have it. Its diagnostic's devices are their targets. */
struct distinct {
    struct finding finding;
    const struct row *row; /* the first */
    text_list programs;
    text_list variants;
};

/* What could not be checked for one reason. */
struct gap {
    const char *obstacle;
    text_list targets;
    text_list programs; /* none if the whole target is missing */
};

struct totals {
    uint64_t passed; /* these four count cells */
    uint64_t failed;
    uint64_t known;
    uint64_t unchecked;
    uint64_t builds;
    uint64_t cached;
    uint64_t warnings; /* that are distinct and new */
};

struct verdict {
    const struct results *results;
    bool has_baseline;
    VEC(struct distinct *) findings; /* the failures come last */
    VEC(struct gap) gaps;
    change_list changes;
    text_list notes;
    text_list other_vendors; /* of whose compilers it says nothing */
    struct totals totals;
    enum exit_status status;
};

/* Adds the findings about limits to the results. `baseline` may be NULL. */
struct verdict verdict_reach(struct results *results, const struct baseline *baseline);

/* "passed", "failed", or "incomplete" if nothing has failed but something was not checked. */
const char *verdict_word(const struct verdict *verdict);

#endif
