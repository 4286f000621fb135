/* What an entry for an architecture assumes of a device: the value of each device macro that its
 * source mentions. See target/device_macros.h.
 *
 * Give each text of a program to a zeroed `struct mentions`, and then call assumptions_write. */
#ifndef CLCC_BACKEND_ASSUMPTIONS_H
#define CLCC_BACKEND_ASSUMPTIONS_H

#include "base/buf.h"
#include "base/error.h"

struct mentions {
    struct buf names;
    struct error hidden; /* if it has a fault, the names are not all that the source may test */
};

void mentions_add_text(struct mentions *mentions, struct span text);

/* Adds the options among a key's fields. */
void mentions_add_options(struct mentions *mentions, struct span key_fields);

/* Gives "" for a macro that is not defined, and NULL if it cannot tell. */
typedef const char *macro_answer(const void *data, struct span name, struct span all_names);

/* Adds a word NAME=VALUE for each name, and frees the mentions. */
bool assumptions_write(struct buf *assumes, struct mentions *mentions, macro_answer *value,
                       const void *data, struct error *why);

#endif
