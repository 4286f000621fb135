/* Small sets of words, kept as text with a space between them: "64,1,1 16,16,1". */
#ifndef CLCC_BASE_WORDS_H
#define CLCC_BASE_WORDS_H

#include "base/buf.h"

bool words_hold(struct span list, struct span word);

size_t words_count(struct span list);

/* Adds those of `more` that the list lacks. */
void words_add(struct buf *list, struct span more);

/* Whether the list holds all of `wanted`. */
bool words_cover(struct span list, struct span wanted);

/* Drops from the list those that `other` lacks. */
void words_intersect(struct buf *list, struct span other);

#endif
