/* A shelf is a place to look for entries: a cache directory, a pack file, or a pack in memory. */
#ifndef CLCC_STORE_SHELF_H
#define CLCC_STORE_SHELF_H

#include "store/pack.h"
#include "store/store.h"

struct shelf {
    const char *path;   /* for one in memory, what to call it */
    struct span memory; /* NULL data: it is on disk */
};

bool shelf_is_pack(const struct shelf *shelf);

/* pack_open, pack_find and pack_close. */
bool shelf_find_packed(const struct shelf *shelf, struct digest id, enum pack_kind kind,
                       struct entry *entry, struct error *error);

/* entry_open for the file of that key and kind. Its path lives in the arena. */
bool shelf_open(const struct shelf *shelf, struct digest key, enum item_kind kind,
                struct arena *arena, struct entry *entry, struct error *error);

/* A whole entry. False when the shelf has no sound one. */
bool shelf_read_entry(const struct shelf *shelf, struct digest key, struct sections *sections);

#endif
