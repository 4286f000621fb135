/* Finding out why a build was not a hit. Each function appends to a list of explanations. */
#ifndef CLCC_EXPLAIN_EXPLAIN_H
#define CLCC_EXPLAIN_EXPLAIN_H

#include "explain/compare.h"

/* ---- An explanation ----
 *
 * What `clcc why` says about one build on one device, and how that is printed. */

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

/* ---- Explaining ---- */

/* Adds the causes that follow from the outcome and the reason, and those that a comparison with the
 * nearest earlier entry gives. */
void explain(explanation_list *list, struct explanation explanation);

/* Adds a cause if the record is that of a job. */
void explain_job(struct explanation *explanation, const struct stored *record);

/* The build that made this record. */
void explain_stored(explanation_list *list, const struct stored *stored);

/* Each distinct build of a run that was not a hit, in the order of the run. `run` has the run's
 * events, the latest first. `devices` are the -d values. */
void explain_run(explanation_list *list, const event_list *run, const text_list *devices);

#endif
