/* PoCL compiles a kernel anew for each shape of launch. Its entries are finished by adding those
 * variants to the binary. */
#ifndef CLCC_BACKEND_POCL_POCL_H
#define CLCC_BACKEND_POCL_POCL_H

#include "store/entry.h"

/* Two entries of one key, from different machines, may each have launch variants of their own.
 * Adds to `entry` the variants that only `other` has. The new sections are in the tool's arena.
 * It returns false if nothing changes. */
bool merge_variants(struct entry_content *entry, const struct entry_content *other);

#endif
