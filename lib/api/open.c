#include <stdlib.h>

#include "api/api.h"
#include "opencl/loader.h"
#include "os/folder.h"

const char *clcc_version(void)
{
    return PACKAGE_VERSION;
}

/* For a call that builds nothing, and has a report only if it fails. */
static cl_int report_failure(cl_int status, const struct error *error, clcc_report **report)
{
    if (report)
        *report = status == CL_SUCCESS ? NULL : calloc(1, sizeof **report);
    if (report && *report) {
        (*report)->error = *error;
        report_finish(*report, NULL);
    }
    return status;
}

cl_int clcc_use_opencl(void *(*lookup)(void *library, const char *name), void *library,
                       clcc_report **report)
{
    struct error error = {0};
    const bool done = lookup ? opencl_take(lookup, library, &error)
                             : fail(&error, FAULT_INVALID, "the function is NULL");
    return report_failure(done ? CL_SUCCESS : CL_INVALID_VALUE, &error, report);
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

/* ---- Packs ---- */

static cl_int add_pack_location(clcc_cache *cache, const char *path, struct span memory,
                                struct error *error)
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
    return report_failure(add_pack_location(cache, path, memory, &error), &error, report);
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
