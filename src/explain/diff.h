/* The lines in which two texts differ. */
#ifndef CLCC_EXPLAIN_DIFF_H
#define CLCC_EXPLAIN_DIFF_H

#include "base/arena.h"

enum {
    DIFF_MAX_EDITS = 1000
};

struct line_change {
    bool is_added;    /* otherwise it is removed */
    size_t number;    /* from 1, in the text that has the line */
    struct span text; /* with its line end, if it has one */
    size_t kept_size; /* how much of its start it shares with the line that it replaces, or is
                         replaced by */
};

typedef VEC(struct line_change) change_list;

/* The fewest changes that turn one text into the other, in the texts' order. Where lines are
 * replaced, the removed ones come first. If that takes more than DIFF_MAX_EDITS, all lines from the
 * first difference to the last count as replaced. The list is complete unless the arena has failed.
 */
change_list diff_lines(struct span before, struct span after, struct arena *arena);

#endif
