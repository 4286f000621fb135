/* Finding out why a build was not a hit. Each function appends to a list of explanations. */
#ifndef CLCC_EXPLAIN_EXPLAIN_H
#define CLCC_EXPLAIN_EXPLAIN_H

#include "explain/explanation.h"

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
