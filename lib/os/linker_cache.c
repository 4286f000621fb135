#include "os/linker_cache.h"

#include "base/cursor.h"

#define MAGIC "glibc-ld.so.cache1.1"
#define OLD_MAGIC "ld.so-1.7.0"

static struct span skip_old_format(struct span cache)
{
    struct cursor cursor = {.rest = cache};
    if (span_starts(cache, OLD_MAGIC)) {
        cursor_bytes(&cursor, sizeof OLD_MAGIC);
        const uint64_t size = 12 * cursor_number(&cursor, 4);
        cursor_bytes(&cursor, size + -size % 8);
    }
    return cursor.rest;
}

/* Gives "" if no complete text starts at that offset. */
static const char *text_at(struct span cache, uint64_t offset)
{
    if (offset >= cache.size || !memchr(cache.data + offset, '\0', cache.size - offset))
        return "";
    return cache.data + offset;
}

/* Adds the libraries of one level. NULL stands for those that run on any processor. */
static void add_level(struct span cache, const char *name, const char *level, struct arena *arena,
                      linker_cache_paths *paths)
{
    const char *folder = level ? arena_printf(arena, "/glibc-hwcaps/%s/", level) : NULL;
    struct cursor cursor = {.rest = span_after(cache, strlen(MAGIC))};
    const uint64_t count = cursor_number(&cursor, 4);
    cursor_bytes(&cursor, 24);
    for (uint64_t i = 0; i < count && !cursor.failed; i++) {
        cursor_bytes(&cursor, 4);
        const uint64_t name_offset = cursor_number(&cursor, 4);
        const uint64_t path_offset = cursor_number(&cursor, 4);
        cursor_bytes(&cursor, 4);
        const uint64_t capabilities = cursor_number(&cursor, 8);
        if (cursor.failed || strcmp(text_at(cache, name_offset), name) != 0)
            continue;
        const char *path = text_at(cache, path_offset);
        if (folder ? capabilities && strstr(path, folder) : !capabilities)
            VEC_PUSH(arena, paths, path);
    }
}

void linker_cache_find(struct span cache, const char *name, const char *const *levels,
                       struct arena *arena, linker_cache_paths *paths)
{
    /* If the file starts in the old format, the dynamic linker ignores its glibc-hwcaps entries. */
    const bool has_levels = span_starts(cache, MAGIC);
    cache = skip_old_format(cache);
    if (!span_starts(cache, MAGIC))
        return;
    for (; has_levels && *levels; levels++)
        add_level(cache, name, *levels, arena, paths);
    add_level(cache, name, NULL, arena, paths);
}
