/* Entries that travel between machines, in a pack or through the remote. */
#ifndef CLCC_SHARE_SHARE_H
#define CLCC_SHARE_SHARE_H

#include "store/entry.h"

/* Ranks two entries of one key: the better one gets the higher number. Readers pass over an entry
 * whose writer made fewer checks (store/meta.h). So the checks count first, and then how
 * finished the entry is. */
uint64_t entry_finish(const struct entry_content *entry);

/* The same, but between two equally finished entries, the one that has its source ranks higher. */
uint64_t entry_worth(const struct entry_content *entry);

/* Call this for every entry that leaves the machine. It takes out the headers that were not read
 * (readable.h), and the values that vendor/variables.h keeps from being stored, which an entry of
 * an earlier release may have. */
void entry_take_out_private(struct entry_content *entry);

/* Takes the source, the headers and the logs out of an entry. It fails when the binary itself holds
 * the source text. */
bool entry_strip(struct entry_content *entry, struct error *error);

/* Stores an entry from elsewhere as the settings say, unless the cache has one that is as good.
 * Call cache_can_store first. */
bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error);

#endif
