#include "api/api.h"

#include <stdlib.h>

const char *clcc_version(void)
{
    return PACKAGE_VERSION;
}

clcc_cache *clcc_cache_open(const char *dir, uint32_t flags, cl_int *errcode_ret)
{
    const struct cache_request request = {
        .dir = dir,
        .origin = "the application",
        .read_only = flags & CLCC_OPEN_READ_ONLY,
        .cache_only = flags & CLCC_OPEN_CACHE_ONLY,
    };
    const bool valid =
        !(flags & ~(uint32_t)(CLCC_OPEN_READ_ONLY | CLCC_OPEN_CACHE_ONLY)) && (!dir || *dir);
    clcc_cache *cache = valid ? malloc(sizeof *cache) : NULL;
    if (cache && !cache_open(&cache->cache, &request)) {
        clcc_cache_close(cache);
        cache = NULL;
    }
    if (errcode_ret)
        *errcode_ret = !valid ? CL_INVALID_VALUE : cache ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    return cache;
}

void clcc_cache_close(clcc_cache *cache)
{
    if (!cache)
        return;
    cache_close(&cache->cache);
    free(cache);
}
