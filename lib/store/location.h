/* A location is a place to look for entries: a cache folder, a pack file, or a pack in memory. */
#ifndef CLCC_STORE_LOCATION_H
#define CLCC_STORE_LOCATION_H

#include "store/pack.h"
#include "store/store.h"

struct location {
    const char *path;   /* for a pack in memory, its name in messages */
    struct span memory; /* its data is NULL for a location on disk */
};

bool location_is_pack(const struct location *location);

/* Opens one item of a location that is a pack. Close it with entry_close. */
bool location_find_packed(const struct location *location, struct digest id, enum pack_kind kind,
                          struct entry *entry, struct error *error);

/* Opens the item with that key and kind, as entry_open does. Its path lives in the arena. */
bool location_open(const struct location *location, struct digest key, enum item_kind kind,
                   struct arena *arena, struct entry *entry, struct error *error);

/* Reads a whole entry. Returns false when the location has no sound one. */
bool location_read_entry(const struct location *location, struct digest key,
                         struct sections *sections);

#endif
