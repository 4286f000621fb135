/* Two entries of one key, from different machines, may each have launch variants of their own. */
#ifndef CLCC_BACKEND_POCL_MERGE_H
#define CLCC_BACKEND_POCL_MERGE_H

#include "store/entry.h"

/* Adds to `entry` the variants that only `other` has. The new sections are in the tool's arena.
 * It returns false if nothing changes. */
bool merge_variants(struct entry_content *entry, const struct entry_content *other);

#endif
