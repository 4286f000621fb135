/* What an entry for an architecture assumes of a device: the value of each device macro that its
 * source mentions. See key/mentions.h. */
#ifndef CLCC_BACKEND_ASSUMPTIONS_H
#define CLCC_BACKEND_ASSUMPTIONS_H

#include "key/mentions.h"

/* Gives "" for a macro that is not defined, and NULL if it cannot tell. */
typedef const char *macro_answer(const void *data, struct span name, struct span all_names);

/* Adds a word NAME=VALUE for each device macro. */
bool assumptions_write(struct buf *assumes, const struct mentions *mentions, macro_answer *value,
                       const void *data, struct error *why);

#endif
