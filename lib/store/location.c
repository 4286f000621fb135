#include "store/location.h"

bool location_is_pack(const struct location *location)
{
    return location->memory.data || file_kind(location->path) == FILE_REGULAR;
}

bool location_find_packed(const struct location *location, struct digest id, enum pack_kind kind,
                          struct entry *entry, struct error *error)
{
    struct pack pack;
    entry->path = NULL;
    bool found = pack_open(&pack, location->path, location->memory, error);
    if (found)
        found = pack_find(&pack, id, kind, entry, error);
    pack_close(&pack);
    return found;
}

bool location_open(const struct location *location, struct digest key, enum item_kind kind,
                   struct arena *arena, struct entry *entry, struct error *error)
{
    if (kind == ITEM_ENTRY && location_is_pack(location))
        return location_find_packed(location, key, PACK_ENTRY, entry, error);
    const char *path = store_path(arena, location->path, key, kind);
    entry->path = NULL;
    return arena->failed ? fail_memory(error) : entry_open(entry, path, key, error);
}

bool location_read_entry(const struct location *location, struct digest key,
                         struct sections *sections)
{
    struct arena arena = {0};
    struct entry entry;
    bool done = false;
    if (location_open(location, key, ITEM_ENTRY, &arena, &entry, NULL) &&
        entry_has_binary(&entry, NULL))
        done = entry_read_all(&entry, sections, NULL);
    entry_close(&entry);
    arena_free(&arena);
    return done;
}
