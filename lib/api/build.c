#include "api/api.h"

#include <stdlib.h>

#include "build/source.h"

/* The arguments of a clcc_build_* call. It has a path, a name or strings. */
struct call {
    clcc_cache *cache;
    cl_context context;
    cl_uint num_devices;
    const cl_device_id *devices;
    const char *options;
    bool from_file;
    bool from_pack;
    const char *path; /* or the name */
    cl_uint count;
    const char *const *strings;
    const size_t *lengths;
};

static cl_int refuse(clcc_report *report, cl_int status, const char *why)
{
    fail(&report->error, FAULT_INVALID, "%s", why);
    return status;
}

static cl_int choose_devices(const struct call *call, clcc_report *report,
                             struct device_list *chosen)
{
    struct arena *arena = &report->build.arena;
    struct device_list all;
    cl_int status =
        call->context ? query_context_devices(arena, call->context, &all) : CL_INVALID_CONTEXT;
    if (status != CL_SUCCESS)
        return refuse(report, status, "the context's devices cannot be listed");
    status = device_list_choose(arena, all, call->num_devices, call->devices, chosen);
    if (status == CL_INVALID_VALUE)
        return refuse(report, status, "num_devices and devices must both be given, or neither");
    if (status != CL_SUCCESS)
        return refuse(report, status,
                      status == CL_INVALID_DEVICE ? "a device is not one of the context's"
                                                  : "out of memory");
    return status;
}

static cl_int take_source(const struct call *call, clcc_report *report)
{
    if (call->from_file && !call->path)
        return refuse(report, CL_INVALID_VALUE, "the path is NULL");
    if (call->from_file ? source_read(call->path, true, &report->source, &report->error)
                        : source_join(call->count, call->strings, call->lengths, &report->source,
                                      &report->error))
        return CL_SUCCESS;
    return report->error.fault == FAULT_MEMORY ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_VALUE;
}

static cl_program load(const struct call *call, const struct cache *cache,
                       struct device_list devices, clcc_report *report, cl_int *status)
{
    if (!call->path) {
        *status = refuse(report, CL_INVALID_VALUE, "the name is NULL");
        return NULL;
    }
    /* The build's arena does not outlast its first plan. */
    cl_device_id *ids = arena_alloc(&report->packed.arena, devices.count * sizeof(cl_device_id));
    if (ids)
        memcpy(ids, devices.at, devices.count * sizeof(cl_device_id));
    const struct packed_request request = {
        call->path, call->options, call->context, {ids, devices.count}};
    return packed_load(&report->packed, &report->build, cache, &request, status, &report->error);
}

static cl_program build(const struct call *call, const struct cache *cache, clcc_report *report,
                        cl_int *status)
{
    struct device_list devices = {0};
    *status = choose_devices(call, report, &devices);
    if (*status == CL_SUCCESS && call->from_pack)
        return load(call, cache, devices, report, status);
    if (*status == CL_SUCCESS)
        *status = take_source(call, report);
    if (*status != CL_SUCCESS)
        return NULL;

    const struct recipe recipe = {buf_span(&report->source), call->path, call->options,
                                  .door = DOOR_LIBRARY};
    *status = build_plan(&report->build, cache, &recipe, devices, NULL);
    if (*status == CL_SUCCESS)
        return build_run(&report->build, call->context, status);
    fail(&report->error, FAULT_INVALID, "a device cannot be examined: %s",
         opencl_error_name(*status));
    return NULL;
}

static cl_program serve(const struct call *call, clcc_report **report_ret, cl_int *errcode_ret)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    cl_program program = NULL;
    clcc_report *report = calloc(1, sizeof *report);
    clcc_cache *own = report && !call->cache ? clcc_cache_open(NULL, 0, NULL) : NULL;
    const clcc_cache *cache = call->cache ? call->cache : own;
    if (report && cache)
        program = build(call, &cache->cache, report, &status);
    else if (report)
        fail_memory(&report->error);
    clcc_cache_close(own);

    if (report && report_ret)
        report_finish(report, program);
    if (report_ret)
        *report_ret = report;
    else
        clcc_report_free(report);
    if (errcode_ret)
        *errcode_ret = status;
    return program;
}

cl_program clcc_build_file(clcc_cache *cache, cl_context context, cl_uint num_devices,
                           const cl_device_id *devices, const char *path, const char *options,
                           clcc_report **report, cl_int *errcode_ret)
{
    const struct call call = {cache,   context,           num_devices, devices,
                              options, .from_file = true, .path = path};
    return serve(&call, report, errcode_ret);
}

cl_program clcc_build_source(clcc_cache *cache, cl_context context, cl_uint num_devices,
                             const cl_device_id *devices, cl_uint count, const char *const *strings,
                             const size_t *lengths, const char *options, clcc_report **report,
                             cl_int *errcode_ret)
{
    const struct call call = {cache,   context,        num_devices,        devices,
                              options, .count = count, .strings = strings, .lengths = lengths};
    return serve(&call, report, errcode_ret);
}

cl_program clcc_load(clcc_cache *cache, cl_context context, cl_uint num_devices,
                     const cl_device_id *devices, const char *name, const char *options,
                     clcc_report **report, cl_int *errcode_ret)
{
    const struct call call = {cache,   context,           num_devices, devices,
                              options, .from_pack = true, .path = name};
    return serve(&call, report, errcode_ret);
}
