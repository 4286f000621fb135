/* An open cache: the settings, where to look, and whether storing is allowed.
 *
 * Opening touches nothing on disk, and an unusable directory is no error: it shows up as the
 * cause of uncached builds. An open cache is never changed, so threads may share it. */
#ifndef CLCC_STORE_CACHE_H
#define CLCC_STORE_CACHE_H

#include "base/cause.h"
#include "os/file_digest.h"
#include "store/pack.h"
#include "store/settings.h"
#include "store/store.h"

/* ---- Locations ----
 *
 * A location is a place to look for entries: a cache folder, a pack file, or a pack in memory. */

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

/* ---- The cache ---- */

struct cache_request {
    const char *dir;      /* NULL: from the settings */
    const char *origin;   /* of `dir`, for `clcc config` */
    const char *own_tool; /* only in the tool: the path by which it starts itself */
    bool read_only;
    bool cache_only;      /* never compile */
    bool ignore_settings; /* take the defaults */
};

struct cache {
    struct arena arena;
    struct settings settings;
    const char *dir;    /* the local directory; NULL when there is none or it is not trusted */
    const char *no_dir; /* why `dir` is NULL */
    VEC(struct location) locations; /* in the order of look-up: `dir`, the added packs, the path */
    size_t own_locations;           /* how many come before those of the path setting */
    struct cause no_writing;        /* REASON_NONE when writing may be tried */
    struct digest_memory memory;
    const char *own_tool;
    bool cache_only;
};

/* Fails only when memory runs out. Call cache_close even then. The cache must not be moved in
 * memory while it is open. */
bool cache_open(struct cache *cache, const struct cache_request *request);
void cache_close(struct cache *cache);

/* Call this before threads share the cache. It fails when memory runs out. */
bool cache_add_location(struct cache *cache, struct location location);

/* Creates the directory if need be. False, with the cause, when nothing can be stored. */
bool cache_can_store(const struct cache *cache, struct cause *cause);

/* Writes one file, following the settings for compression and size. Call cache_can_store first. */
bool cache_put(const struct cache *cache, const struct entry_content *content, enum item_kind kind,
               enum publish how, struct error *error);

/* What the settings say about the remote. */
static inline bool remote_is_set(const struct cache *cache)
{
    return *cache->settings.value[SETTING_REMOTE].text != '\0';
}

static inline bool remote_is_s3(const char *url)
{
    return span_is_any_case(span_first(span_of(url), strlen("s3://")), "s3://");
}

/* Whether new entries are to be pushed unasked. */
static inline bool remote_takes_pushes(const struct cache *cache)
{
    return remote_is_set(cache) && settings_on(&cache->settings, SETTING_REMOTE_PUSH) &&
           cache->no_writing.reason == REASON_NONE;
}

#endif
