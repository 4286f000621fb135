/* Asking the remote for the entries that are missing here. The fetch helper, which is another
 * process, does the asking: see remote/fetch_helper.h. */
#ifndef CLCC_FLOW_FETCH_H
#define CLCC_FLOW_FETCH_H

#include "flow/build.h"

/* Whether the result is a miss, and there is a remote that has not been asked for it. */
bool fetch_is_due(const struct cache *cache, const struct result *result);

/* Returns false, with the cause, if the remote is not to be asked now. */
bool fetch_may_ask(const struct cache *cache, struct cause *cause);

/* Asks, in one question, for all the results that are due. They may be of many builds. Afterwards
 * either the next look-up of a result is a hit, or its cause says what the remote answered. */
void fetch_results(const struct cache *cache, struct result *const *results, size_t count);

/* Does the same for one build, and looks again. If several processes miss the same entry together,
 * one of them asks and the others wait. */
void fetch_build(struct build *build);

#endif
