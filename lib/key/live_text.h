/* A file's text without what no compiler can act on: comments, and the branches of an #if that are
 * sure not to be taken.
 *
 * Those bytes become spaces, so every other byte keeps its offset. From a place where compilers
 * might disagree about what is a comment or a directive, the text is left as it is. */
#ifndef CLCC_KEY_LIVE_TEXT_H
#define CLCC_KEY_LIVE_TEXT_H

#include "key/condition.h"

struct live_text {
    struct span text;
    size_t understood; /* this many bytes have been worked on; in them a directive is one line */
};

/* `spliced` has been through splice_lines, and had no trigraphs. The result is in the arena.
 * Without memory it is `spliced` itself. */
struct live_text live_text_of(struct span spliced, const struct definers *definers,
                              struct arena *arena);

#endif
