/* The first two phases of C translation: trigraphs, line ends and continued lines. */
#ifndef CLCC_KEY_SPLICE_H
#define CLCC_KEY_SPLICE_H

#include "base/arena.h"

/* Each returns `text` itself when there is nothing to change, else a copy in the arena. */

struct span splice_trigraphs(struct span text, struct arena *arena);

/* Joins continued lines, and turns a lone CR into LF. The line ends that it takes out of a
 * continued line go back in after it, so later lines keep their numbers. */
struct span splice_lines(struct span text, struct arena *arena);

#endif
