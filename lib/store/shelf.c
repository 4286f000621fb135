#include "store/shelf.h"

bool shelf_is_pack(const struct shelf *shelf)
{
    struct stat status;
    return shelf->memory.data || (stat(shelf->path, &status) == 0 && S_ISREG(status.st_mode));
}

bool shelf_find_packed(const struct shelf *shelf, struct digest id, enum pack_kind kind,
                       struct entry *entry, struct error *error)
{
    struct pack pack;
    entry->path = NULL;
    const bool found = pack_open(&pack, shelf->path, shelf->memory, error) &&
                       pack_find(&pack, id, kind, entry, error);
    pack_close(&pack);
    return found;
}

bool shelf_open(const struct shelf *shelf, struct digest key, enum item_kind kind,
                struct arena *arena, struct entry *entry, struct error *error)
{
    if (kind == ITEM_ENTRY && shelf_is_pack(shelf))
        return shelf_find_packed(shelf, key, PACK_ENTRY, entry, error);
    const char *path = store_path(arena, shelf->path, key, kind);
    entry->path = NULL;
    return arena->failed ? fail_memory(error) : entry_open(entry, path, key, error);
}

bool shelf_read_entry(const struct shelf *shelf, struct digest key, struct sections *sections)
{
    struct arena arena = {0};
    struct entry entry;
    const bool done = shelf_open(shelf, key, ITEM_ENTRY, &arena, &entry, NULL) &&
                      entry_has_binary(&entry, NULL) && entry_read_all(&entry, sections, NULL);
    entry_close(&entry);
    arena_free(&arena);
    return done;
}
