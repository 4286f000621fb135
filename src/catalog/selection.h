/* A choice among the files of the local cache, to be counted or deleted.
 *
 * An entry is chosen together with its job, the job's notes and its place in the push queue. The
 * record of a failed or uncached build is chosen by itself, since it may be another application's.
 * A zeroed selection is empty. */
#ifndef CLCC_CATALOG_SELECTION_H
#define CLCC_CATALOG_SELECTION_H

#include "base/map.h"
#include "store/trim.h"

struct selection {
    struct map groups;
    VEC(struct digest) keys; /* each once, in the order in which they were chosen */
};

void selection_add(struct selection *selection, struct digest key, enum item_kind kind);

/* Adds every file of a key, even a damaged one. If the key, which may be abbreviated, is unknown or
 * ambiguous, it says so and exits. */
void selection_add_key(struct selection *selection, const char *key);

bool selection_holds(const struct selection *selection, const struct item *item);

/* Deletes the files, and adds them to the counts of what was removed. It exits if it cannot. */
void selection_remove(const struct selection *selection, struct trim_result *result);

#endif
