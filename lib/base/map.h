/* A hash table from byte strings to pointers, kept in an arena. Zeroed, it is empty. */
#ifndef CLCC_BASE_MAP_H
#define CLCC_BASE_MAP_H

#include "base/arena.h"

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* NULL when the key is absent. */
void *map_get(const struct map *map, struct span key);

/* Copies the key, and replaces an earlier value. `value` is not NULL. False without memory. */
bool map_put(struct map *map, struct arena *arena, struct span key, void *value);

#endif
