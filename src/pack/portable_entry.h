/* Making a portable entry, for a pack, from an entry of the cache. */
#ifndef CLCC_PACK_PORTABLE_ENTRY_H
#define CLCC_PACK_PORTABLE_ENTRY_H

#include "store/entry.h"

/* An entry of `--target` knows its architecture. For any other, the device that it was built for
 * must be present. The entry gets a new key and a new META, which is in the tool's arena. On
 * failure it is left as it was, and `why` continues "it cannot be made portable, since". */
bool portable_entry_make(struct entry_content *entry, struct error *why);

#endif
