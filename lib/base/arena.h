/* Memory that is freed all at once, and typed arrays that grow inside it.
 *
 * A zeroed arena is ready. An allocation that fails returns NULL and sets `failed` for good, so
 * code that only collects may skip the item and leave one check to its caller. */
#ifndef CLCC_BASE_ARENA_H
#define CLCC_BASE_ARENA_H

#include "base/span.h"

struct arena {
    struct arena_block *blocks;
    bool failed;
};

void arena_free(struct arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);

/* Not zeroed: for large texts that are about to be filled. */
char *arena_reserve(struct arena *arena, size_t size);

/* NUL-terminated copies. They give "" on failure, never NULL. */
const char *arena_copy(struct arena *arena, struct span text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* An array of `type`. Zeroed, it is empty. Growing moves the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends the value given last. False when memory has run out. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    (arena_grow(arena, &(vec)->at, (vec)->count, &(vec)->capacity, sizeof(__typeof__(*(vec)->at))) \
         ? ((vec)->at[(vec)->count] = (__VA_ARGS__), (vec)->count++, true)                         \
         : false)

/* Visits a pointer to each item. The array must not grow meanwhile. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->at) *item = (vec)->at; (item) && (item) < (vec)->at + (vec)->count;    \
         (item)++)

/* For VEC_PUSH. `items` is the address of the array's pointer. */
bool arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#endif
