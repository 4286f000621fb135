/* The stage of a build that searches the cache's locations for an entry. */
#ifndef CLCC_FLOW_LOOK_UP_H
#define CLCC_FLOW_LOOK_UP_H

#include "flow/build.h"

/* The cause of a plain miss. */
#define NO_SUCH_ENTRY "no entry has this key"

/* Finds the first sound entry, and fills the result from it as a hit. Otherwise the result becomes
 * a miss, which keeps any cause that it had been given, or it becomes uncached. */
bool build_look_up(const struct build *build, struct result *result);

/* Goes on with the next location, after the entry that was found has turned out to be useless. */
bool build_look_further(const struct build *build, struct result *result);

/* Looks for one key in one location. */
bool build_look_under(const struct build *build, const struct location *location, struct digest key,
                      struct result *result);

/* Looks in the local folder alone, where another process may have stored the entry meanwhile. */
bool build_look_again(const struct build *build, struct result *result);

/* Whether the entry still lacks its machine code or the descriptions of its kernels. */
bool build_is_unfinished(const struct build *build, const struct result *result);

#endif
