/* The journal: one line per look-up, from which the counters and the latest builds are read.
 *
 *     line = time_ns " " outcome " " reason " " key " " count " " spent_ns " " saved_ns
 *            [" " run " " application] "\n"
 *
 * An absent reason is "-". The first release did not write the part in brackets. Lines are
 * appended with one write and no lock, so a hit never waits. Readers add up every file called
 * journal*, and pass over lines that they cannot read.
 *
 * A journal that has grown long is renamed and appended again. Its latest lines stay as they are.
 * The others become sums, one per outcome, reason and application, with the time and key of the
 * latest. Each application's latest run has sums of its own. So that the sums stay few, only the
 * applications that were active last keep their names in them. */
#ifndef CLCC_STORE_JOURNAL_H
#define CLCC_STORE_JOURNAL_H

#include "store/store.h"

/* From best to worst. */
enum outcome {
    OUTCOME_HIT,
    OUTCOME_MISS,     /* compiled and stored */
    OUTCOME_UNCACHED, /* compiled and not stored */
    OUTCOME_FAILED,
    OUTCOME_COUNT
};

/* Whether a build with this outcome has an entry, or is about to get one. */
static inline bool outcome_is_cached(enum outcome outcome)
{
    return outcome == OUTCOME_HIT || outcome == OUTCOME_MISS;
}

/* "hit", "miss", "uncached", "failed". */
const char *outcome_name(enum outcome outcome);

/* Which kind of file a build with this outcome and reason leaves, or uses. */
enum item_kind kind_for_outcome(enum outcome outcome, const char *reason);

struct event {
    uint64_t time_ns; /* equal for all devices of one build */
    enum outcome outcome;
    const char *reason; /* a name from base/cause.h, or one of a later version */
    struct digest key;
    uint64_t count;
    uint64_t spent_ns; /* compiling */
    uint64_t saved_ns;
    uint64_t run;            /* equal for all builds of one run; 0 where it is not known */
    const char *application; /* "" where it is not known */
};

typedef VEC(struct event) event_list;

void journal_format(struct buf *lines, const struct event *event);

/* It is summed up once it is longer than `most` bytes. A failure only loses the counts. */
void journal_append(const char *dir, struct span lines, uint64_t most);

/* Appends every event, in no order. */
bool journal_read(const char *dir, struct arena *arena, event_list *events, struct error *error);

/* Puts the latest first. */
void journal_sort(event_list *events);

/* Merges events of equal outcome and reason. */
void journal_sum(event_list *events);

struct journal_totals {
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t spent_ns;
    uint64_t saved_ns;
};

void journal_count(struct journal_totals *totals, const struct event *event);
struct journal_totals journal_totals(const event_list *events);

bool journal_clear(const char *dir, struct error *error);

/* Deletes the events of the application with this very name. */
bool journal_forget(const char *dir, const char *application, struct error *error);

#endif
