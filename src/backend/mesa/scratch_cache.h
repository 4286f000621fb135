/* The cache that Mesa has in a child's scratch folder. It holds the items (vendor/mesa/items.h) of
 * one program at a time, so whatever is in it belongs in that program's entry. Mesa reads its cache
 * from the disk every time, and so one child serves any number of programs. */
#ifndef CLCC_BACKEND_MESA_SCRATCH_CACHE_H
#define CLCC_BACKEND_MESA_SCRATCH_CACHE_H

#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"

/* Adds the variables that a child needs for this, besides a scratch folder. */
void scratch_cache_add_variables(struct buf *environment);

/* The rest is for the child. */

bool scratch_cache_is_used(void);

/* Empties the cache, unless it is already given over to the program with this key. */
bool scratch_cache_give_to(struct digest key, struct error *error);

/* Waits until Mesa has written all that it has compiled so far. */
bool scratch_cache_settle(struct error *error);

/* Appends the items to a set, and returns their number. Settle the cache first. */
size_t scratch_cache_gather(struct buf *set);

#endif
