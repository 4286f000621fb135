#include "build/cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "store/trim.h"

/* Entries are native code. One that another user can plant is that user's code in this process. */
static bool is_trusted(struct cache *cache, const char *dir)
{
    struct stat status;
    if (settings_on(&cache->settings, SETTING_SHARED) || stat(dir, &status) != 0 ||
        status.st_uid == geteuid() || faccessat(AT_FDCWD, dir, W_OK, AT_EACCESS) != 0)
        return true;
    cache->no_dir = arena_printf(
        &cache->arena, "%s belongs to another user (uid %u); set CLCC_SHARED=1 to trust it", dir,
        (unsigned)status.st_uid);
    return false;
}

static bool make_writable(const void *cache)
{
    struct cause cause;
    return cache_can_store(cache, &cause);
}

bool cache_add_shelf(struct cache *cache, struct shelf shelf)
{
    if (!VEC_PUSH(&cache->arena, &cache->shelves, shelf))
        return false;
    struct shelf *place = cache->shelves.at + cache->own_shelves++;
    memmove(place + 1, place, (cache->shelves.count - cache->own_shelves) * sizeof *place);
    *place = shelf;
    return true;
}

bool cache_open(struct cache *cache, const struct cache_request *request)
{
    *cache = (struct cache){.own_tool = request->own_tool, .cache_only = request->cache_only};
    struct arena *arena = &cache->arena;
    struct settings *settings = &cache->settings;
    settings_reset(settings);
    if (!request->ignore_settings)
        settings_load(settings, arena);
    if (request->dir)
        settings_set(settings, arena, SETTING_DIR, span_of(request->dir), request->origin);

    const char *dir = settings->value[SETTING_DIR].text;
    if (!*dir)
        cache->no_dir = "there is no cache folder: set CLCC_DIR, XDG_CACHE_HOME or HOME";
    else if (is_trusted(cache, dir))
        cache->dir = dir;
    if (settings_on(settings, SETTING_DISABLE))
        because(&cache->no_writing, REASON_DISABLED, "caching is disabled by %s",
                settings->value[SETTING_DISABLE].origin);
    else if (request->read_only || settings_on(settings, SETTING_READONLY))
        because(&cache->no_writing, REASON_READ_ONLY, "the cache is read-only by %s",
                request->read_only ? "the application's wish"
                                   : settings->value[SETTING_READONLY].origin);
    else if (!cache->dir)
        because(&cache->no_writing, REASON_CANNOT_STORE, "%s", cache->no_dir);

    if (cache->dir) {
        cache_add_shelf(cache, (struct shelf){.path = cache->dir});
        cache->memory = (struct digest_memory){path_join(arena, dir, span_of(STORE_LIBRARIES)),
                                               make_writable, cache};
    }
    struct span path = span_of(settings->value[SETTING_PATH].text);
    for (struct span place; span_split(&path, ':', &place);)
        VEC_PUSH(arena, &cache->shelves, (struct shelf){.path = arena_copy(arena, place)});
    return !arena->failed;
}

void cache_close(struct cache *cache)
{
    arena_free(&cache->arena);
}

bool cache_can_store(const struct cache *cache, struct cause *cause)
{
    struct error error;
    if (cache->no_writing.reason != REASON_NONE) {
        *cause = cache->no_writing;
        return false;
    }
    return store_prepare(cache->dir, &error) ||
           because(cause, REASON_CANNOT_STORE, "%s", error.text);
}

bool cache_put(const struct cache *cache, const struct entry_content *content, enum item_kind kind,
               enum publish how, struct error *error)
{
    const struct settings *settings = &cache->settings;
    struct buf bytes = {0};
    enum compression compression =
        settings_on(settings, SETTING_COMPRESS) ? COMPRESS_ALL : COMPRESS_UNREAD;
    /* A job is short-lived, and an application is waiting. */
    if (kind == ITEM_JOB)
        compression = COMPRESS_NOTHING;
    const bool done = entry_encode(content, compression, &bytes, error) &&
                      trim_put(cache->dir, settings->value[SETTING_MAX_SIZE].number, content->key,
                               kind, buf_span(&bytes), how, error);
    buf_free(&bytes);
    return done;
}
