#include "base/map.h"

#include "base/hash.h"

struct map_slot {
    struct span key;
    void *value;
};

static struct map_slot *find_slot(const struct map *map, struct span key)
{
    for (uint64_t i = checksum_of(key);; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->value || span_equal(slot->key, key))
            return slot;
    }
}

void *map_get(const struct map *map, struct span key)
{
    return map->count ? find_slot(map, key)->value : NULL;
}

static bool grow(struct map *map, struct arena *arena)
{
    struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 32};
    larger.slots = arena_alloc(arena, larger.capacity * sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *find_slot(&larger, map->slots[i].key) = map->slots[i];
    *map = larger;
    return true;
}

bool map_put(struct map *map, struct arena *arena, struct span key, void *value)
{
    if (map->count * 2 >= map->capacity && !grow(map, arena))
        return false;
    struct map_slot *slot = find_slot(map, key);
    if (!slot->value) {
        const char *copy = arena_copy(arena, key);
        if (arena->failed)
            return false;
        slot->key = (struct span){copy, key.size};
        map->count++;
    }
    slot->value = value;
    return true;
}
