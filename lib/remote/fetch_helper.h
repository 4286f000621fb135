/* The fetch helper is a process of the tool that fetches entries from the remote for this process.
 * The two talk over a socket pair:
 *
 *     clcc internal-fetch DIR [attached]
 *
 *     question = (key " ")* "\n"
 *     answer   = key " " reason " " text "\n"     a reason of base/cause.h; "remote" for success
 *
 * Each key gets one answer, in any order. Empty lines between the answers show that the helper is
 * alive. It stores what it fetches in DIR. Storing may take longer than the remote's deadline, so
 * it first sends the line FETCH_HELPER_BUSY.
 *
 * Starting the helper and making its first connection take ten times as long as a fetch. So it
 * stays for the next miss, until it has been idle for a few seconds or this process ends. It
 * detaches itself, so that the application is left with no child. Where it would become this
 * process's child again, it stays attached instead, and has ended when the call returns. */
#ifndef CLCC_REMOTE_FETCH_HELPER_H
#define CLCC_REMOTE_FETCH_HELPER_H

#include "store/cache.h"

#define FETCH_COMMAND "internal-fetch"
#define FETCH_HELPER_BUSY "+"

enum fetch_helper_end {
    FETCH_HELPER_DONE,
    FETCH_HELPER_MISSING, /* no helper could be started */
    FETCH_HELPER_ENDED,   /* it ended before its last answer */
    FETCH_HELPER_SILENT,  /* it was silent for longer than the remote's deadline */
};

/* Asks the helper, which is started if need be. `take` gets each line of the answer, and returns
 * false when it has had the last one. */
enum fetch_helper_end fetch_helper_ask(const struct cache *cache, struct span question,
                                       bool (*take)(struct span line, void *data), void *data);

#endif
