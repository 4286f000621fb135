/* The cache's journal (store/journal.h), for the commands that read it. */
#ifndef CLCC_CATALOG_EVENTS_H
#define CLCC_CATALOG_EVENTS_H

#include "cli/json.h"
#include "store/journal.h"

/* Whether the name of an application contains `part`, in any letter case, or `part` is NULL. */
bool application_matches(const char *name, const char *part);

/* The events of the applications that match `part`, the latest first. */
event_list events_read(const char *part);

/* Those of them that belong to the run which built last. If there is none, it says so and exits. */
event_list events_of_latest_run(const char *part);

struct application_totals {
    const char *name;
    struct journal_totals totals;
};

typedef VEC(struct application_totals) application_list;

/* The applications that the events name, in the order of their first event in the list. */
application_list events_by_application(const event_list *events);

/* As in "2 hits, 0 misses, 1 failed". */
const char *format_outcomes(const struct journal_totals *totals);

/* "hits", "misses", "uncached", "failed". */
const char *outcome_heading(enum outcome outcome);

/* Adds a count under each of those names, and saved_seconds and spent_seconds. */
void put_totals(json_t *object, const struct journal_totals *totals);

#endif
