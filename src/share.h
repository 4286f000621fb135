/* Entries that travel between machines, in a pack or through the remote. */
#ifndef CLCC_SHARE_H
#define CLCC_SHARE_H

#include "store/entry.h"

/* Higher for an entry that needs less compiling. */
uint64_t entry_finish(const struct entry_content *entry);

/* The same, and of two equally finished ones, higher for the one with its source. */
uint64_t entry_worth(const struct entry_content *entry);

/* Leaves out source, headers and logs. False when the binary holds the text itself. */
bool entry_strip(struct entry_content *entry, struct error *error);

/* After cache_can_store: stores it, as the settings say, unless the cache has one as good. */
bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error);

#endif
