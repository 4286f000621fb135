/* Asking the remote for what has missed here, by way of the courier (courier.h). */
#ifndef CLCC_BUILD_FETCH_H
#define CLCC_BUILD_FETCH_H

#include "build/build.h"

/* Whether it has missed, and there is a remote that has not been asked for it. */
bool fetch_is_due(const struct cache *cache, const struct result *result);

/* False, with the cause, when the remote is not to be asked now. */
bool fetch_may_ask(const struct cache *cache, struct cause *cause);

/* Asks for those that are due, side by side. Each is then `fetched`, and its next look-up a hit, or
 * its cause says what the remote answered. */
void fetch_results(const struct cache *cache, struct result *const *results, size_t count);

/* After the look-ups: the same for one build, whose results become hits. Of the processes that miss
 * together, one asks and the others wait. */
void fetch_build(const struct build *build);

#endif
