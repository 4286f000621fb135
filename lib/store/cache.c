#include "store/cache.h"

#include "base/path.h"
#include "base/record.h"
#include "os/self.h"
#include "store/store.h"
#include "store/trim.h"

/* ---- Locations ---- */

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

/* ---- The cache ---- */

/* A file of root's is trusted too, unless this user may write to it. Then other users can probably
 * write to it as well. */
static bool is_own(struct cache *cache, const char *path, const struct file_status *status)
{
    if (status->owner == process_user())
        return true;
    if (status->owner == 0 && (status->kind == FILE_LINK || !file_is_writable(path)))
        return true;
    cache->no_dir = arena_printf(
        &cache->arena, "%s belongs to another user (uid %u); set CLCC_SHARED=1 to trust it", path,
        (unsigned)status->owner);
    return false;
}

static bool folder_is_own(struct cache *cache, const char *path)
{
    struct file_status status;
    return !file_status(path, &status) || is_own(cache, path, &status);
}

/* Whoever owns a link on the way can point it elsewhere at any time. */
static bool links_are_own(struct cache *cache, const char *path)
{
    for (const char *end = path; *end;) {
        struct file_status status;
        end = span_end(span_until(end + 1, '/'));
        const char *step = arena_copy(&cache->arena, span_between(path, end));
        if (file_link_status(step, &status) && status.kind == FILE_LINK &&
            !is_own(cache, step, &status))
            return false;
    }
    return true;
}

/* Entries are native code. Another user who can plant an entry can run code in this process. */
static bool is_trusted_folder(struct cache *cache, const char *dir)
{
    if (!files_have_owners || settings_on(&cache->settings, SETTING_SHARED))
        return true;
    const char *inner = path_join(&cache->arena, dir, span_of(STORE_FOLDER));
    return folder_is_own(cache, dir) && folder_is_own(cache, inner) && links_are_own(cache, inner);
}

static bool make_writable(const void *cache)
{
    struct cause cause;
    return cache_can_store(cache, &cause);
}

bool cache_add_location(struct cache *cache, struct location location)
{
    if (!VEC_PUSH(&cache->arena, &cache->locations, location))
        return false;
    struct location *place = cache->locations.at + cache->own_locations++;
    memmove(place + 1, place, (cache->locations.count - cache->own_locations) * sizeof *place);
    *place = location;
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
        cache->no_dir = arena_printf(arena,
                                     "there is no cache folder: set CLCC_DIR, %s or %s, or give "
                                     "the service a CacheDirectory",
                                     usual_places.cache, usual_places.home);
    else if (is_trusted_folder(cache, dir))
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
        cache_add_location(cache, (struct location){.path = cache->dir});
        cache->memory = (struct digest_memory){path_join(arena, dir, span_of(STORE_LIBRARIES)),
                                               make_writable, cache};
    }
    struct span path = span_of(settings->value[SETTING_PATH].text);
    for (struct span place; span_split(&path, PATH_LIST_SEPARATOR, &place);)
        VEC_PUSH(arena, &cache->locations, (struct location){.path = arena_copy(arena, place)});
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
    /* A job is not worth compressing: it is short-lived, and an application is waiting. */
    if (kind == ITEM_JOB)
        compression = COMPRESS_NOTHING;
    bool done = entry_encode(content, compression, &bytes, error);
    if (done)
        done = trim_put(cache->dir, settings->value[SETTING_MAX_SIZE].number, content->key, kind,
                        buf_span(&bytes), how, error);
    const struct span meta = content->section[SECTION_META];
    if (done && (kind == ITEM_ENTRY || kind == ITEM_JOB))
        target_list_add(cache->dir, record_text(meta, "application"), record_text(meta, "target"));
    buf_free(&bytes);
    return done;
}
