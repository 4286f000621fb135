#include <stdlib.h>

#include "api/api.h"
#include "os/folder.h"

static cl_int add(clcc_cache *cache, const char *path, struct span memory, struct error *error)
{
    struct pack pack;
    if (!cache || (!path && !memory.data)) {
        fail(error, FAULT_INVALID, "the %s is NULL", cache ? "pack" : "cache");
        return CL_INVALID_VALUE;
    }
    /* Absolute, so that the application may change its working directory. */
    const struct location location = {
        path ? path_absolute(&cache->cache.arena, path) : "the pack in memory", memory};
    const bool done = (!cache->cache.arena.failed || fail_memory(error)) &&
                      pack_open(&pack, location.path, memory, error);
    if (done)
        pack_close(&pack);
    if (done && (cache_add_location(&cache->cache, location) || fail_memory(error)))
        return CL_SUCCESS;
    if (error->fault == FAULT_MEMORY)
        return CL_OUT_OF_HOST_MEMORY;
    return error->fault == FAULT_CORRUPT || error->fault == FAULT_TOO_NEW ? CL_INVALID_BINARY
                                                                          : CL_INVALID_VALUE;
}

static cl_int add_and_report(clcc_cache *cache, const char *path, struct span memory,
                             clcc_report **report)
{
    struct error error = {0};
    const cl_int status = add(cache, path, memory, &error);
    if (report)
        *report = status == CL_SUCCESS ? NULL : calloc(1, sizeof **report);
    if (report && *report) {
        (*report)->error = error;
        report_finish(*report, NULL);
    }
    return status;
}

cl_int clcc_cache_add_pack(clcc_cache *cache, const char *path, clcc_report **report)
{
    return add_and_report(cache, path, (struct span){NULL, 0}, report);
}

cl_int clcc_cache_add_pack_memory(clcc_cache *cache, const void *data, size_t size,
                                  clcc_report **report)
{
    return add_and_report(cache, NULL, (struct span){data, size}, report);
}
