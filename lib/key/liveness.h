/* Which parts of a scan's files a compiler could reach.
 *
 * A key always covers dead code too. This is asked only about something that would make a build
 * uncached, such as __DATE__ or an include that cannot be followed. It errs towards live.
 *
 * Call liveness_find on a zeroed liveness, and liveness_free afterwards. Without memory, the
 * arena's `failed` is set, and the answers mean nothing. */
#ifndef CLCC_KEY_LIVENESS_H
#define CLCC_KEY_LIVENESS_H

#include "key/macro_use.h"
#include "key/scan_graph.h"

struct liveness {
    const struct scan *scan;
    struct live_file *files;               /* one for each node */
    VEC(const struct scan_node *) reached; /* in the order found */
    struct macro_use use;                  /* made when first needed */
    bool is_settled;                       /* otherwise any name may be in use */
    struct arena arena;
};

void liveness_find(struct liveness *liveness, const struct scan *scan,
                   const struct definers *definers);

bool liveness_reaches(const struct liveness *liveness, const struct scan_node *node,
                      const struct directive *directive);

/* Returns __DATE__, __TIME__ or __TIMESTAMP__ if it could be expanded, and sets `user` to a file
 * that mentions it. Otherwise it returns NULL. */
const char *liveness_time_macro(struct liveness *liveness, const struct scan_node **user);

/* Returns one of the names that ## could put together from pieces, or NULL. */
const char *liveness_pasted_name(struct liveness *liveness, const char *const *names);

void liveness_free(struct liveness *liveness);

#endif
