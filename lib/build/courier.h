/* The courier: a process of the tool's that fetches for this one, over a socket pair.
 *
 *     clcc internal-fetch DIR
 *
 *     question = (key " ")* "\n"
 *     answer   = key " " reason " " text "\n"     a reason of base/cause.h; "remote" for success
 *
 * Each key gets one answer, in any order, and empty lines between them show that it is alive. What
 * it fetches it stores in DIR. That may take longer than the remote is allowed, so it first says
 * COURIER_BUSY.
 *
 * Starting it, and its first connection, take ten times as long as a fetch. So it detaches, which
 * leaves no child behind, and stays for the next miss until it has been idle for a few seconds or
 * this process ends. */
#ifndef CLCC_BUILD_COURIER_H
#define CLCC_BUILD_COURIER_H

#include "build/cache.h"

#define FETCH_COMMAND "internal-fetch"
#define COURIER_BUSY "+"

enum courier_end {
    COURIER_DONE,
    COURIER_MISSING, /* none could be started */
    COURIER_ENDED,   /* before the last answer */
    COURIER_SILENT,  /* for longer than the remote's deadline */
};

/* Calls `take` with each line, until that returns false for the last. */
enum courier_end courier_ask(const struct cache *cache, struct span question,
                             bool (*take)(struct span line, void *data), void *data);

#endif
