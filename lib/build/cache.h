/* An open cache: the settings, where to look, and whether storing is allowed.
 *
 * Opening touches nothing on disk, and an unusable directory is no error: it shows up as the
 * cause of uncached builds. An open cache is never changed, so threads may share it. */
#ifndef CLCC_BUILD_CACHE_H
#define CLCC_BUILD_CACHE_H

#include "base/cause.h"
#include "base/file_digest.h"
#include "base/settings.h"
#include "store/shelf.h"

struct cache_request {
    const char *dir;      /* NULL: from the settings */
    const char *origin;   /* of `dir`, for `clcc config` */
    const char *own_tool; /* in the tool: how it starts itself */
    bool read_only;
    bool cache_only;      /* never compile */
    bool ignore_settings; /* take the defaults */
};

struct cache {
    struct arena arena;
    struct settings settings;
    const char *dir;    /* the local directory; NULL when there is none or it is not trusted */
    const char *no_dir; /* then, why */
    VEC(struct shelf) shelves; /* in the order of look-up: `dir`, the added packs, the path */
    size_t own_shelves;        /* how many come before the path */
    struct cause no_writing;   /* REASON_NONE when writing may be tried */
    struct digest_memory memory;
    const char *own_tool;
    bool cache_only;
};

/* False only without memory. The cache must not move while it is open. Close it either way. */
bool cache_open(struct cache *cache, const struct cache_request *request);
void cache_close(struct cache *cache);

/* Before the cache is shared. False without memory. */
bool cache_add_shelf(struct cache *cache, struct shelf shelf);

/* Creates the directory if need be. False, with the cause, when nothing can be stored. */
bool cache_can_store(const struct cache *cache, struct cause *cause);

/* After that: writes one file, as the settings for compression and size say. */
bool cache_put(const struct cache *cache, const struct entry_content *content, enum item_kind kind,
               enum publish how, struct error *error);

#endif
