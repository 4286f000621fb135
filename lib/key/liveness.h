/* Which parts of a scan's files a compiler could reach.
 *
 * A key always covers dead code too. This is asked only about something that would make a build
 * uncached, such as __DATE__ or an include that cannot be followed. It errs towards live.
 *
 * Call liveness_find on a zeroed liveness, and liveness_free afterwards. Without memory, the
 * arena's `failed` is set, and the answers mean nothing. */
#ifndef CLCC_KEY_LIVENESS_H
#define CLCC_KEY_LIVENESS_H

#include "key/macros.h"
#include "key/scan_graph.h"

/* Where a definition could come from. */
struct definers {
    const struct macros *in_sight;
    const char *const *of_driver; /* patterns, beyond those of macro_may_be_built_in; may be NULL */
    bool any;                     /* the driver or an option may define any name at all */
};

/* ---- Live text ----
 *
 * A file's text without what no compiler can act on: comments, and the branches of an #if that are
 * sure not to be taken.
 *
 * Those bytes become spaces, so every other byte keeps its offset. From a place where compilers
 * might disagree about what is a comment or a directive, the text is left as it is. */

struct live_text {
    struct span text;
    size_t understood; /* this many bytes have been worked on; in them a directive is one line */
};

/* `spliced` has been through splice_lines, and had no trigraphs. The result is in the arena.
 * Without memory it is `spliced` itself. */
struct live_text live_text_of(struct span spliced, const struct definers *definers,
                              struct arena *arena);

/* The names that a compiler could expand: see liveness.c. */
struct macro_use {
    struct arena *arena;
    struct map used;              /* name -> anything */
    VEC(struct span) definitions; /* what follows "#define", of macros not known to be in use */
};

/* ---- Liveness ---- */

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
