#include <stdlib.h>

#include "api/api.h"
#include "flow/build.h"
#include "key/recipe.h"
#include "key/spirv.h"
#include "opencl/loader.h"
#include "serve/serve.h"

enum way {
    FROM_FILE,
    FROM_STRINGS,
    FROM_PACK,
    FROM_MODULE,
    FROM_UNITS,
};

/* The arguments of a call that gives a program. */
struct call {
    clcc_cache *cache;
    cl_context context;
    cl_uint num_devices;
    const cl_device_id *devices;
    const char *options;
    enum way way;
    const char *path; /* or the name in a pack */
    cl_uint count;    /* of strings, constants or units */
    const char *const *strings;
    const size_t *lengths;
    struct span module;
    const clcc_constant *constants;
    const clcc_unit *units;
};

static cl_int refuse_call(clcc_report *report, cl_int status, const char *why)
{
    fail(&report->error, FAULT_INVALID, "%s", why);
    return status;
}

static cl_int choose_devices(const struct call *call, clcc_report *report,
                             struct device_list *chosen)
{
    struct arena *arena = &report->arena;
    struct device_list all;
    if (!opencl_find())
        return refuse_call(report, CL_INVALID_CONTEXT,
                           "this process has loaded no OpenCL 1.2 that libclcc can find: see "
                           "clcc_use_opencl");
    cl_int status =
        call->context ? query_context_devices(arena, call->context, &all) : CL_INVALID_CONTEXT;
    if (status != CL_SUCCESS)
        return refuse_call(report, status, "the context's devices cannot be listed");
    status = device_list_choose(arena, all, call->num_devices, call->devices, chosen);
    if (status == CL_INVALID_VALUE)
        return refuse_call(report, status,
                           "num_devices and devices must both be given, or neither");
    if (status != CL_SUCCESS)
        return refuse_call(report, status,
                           status == CL_INVALID_DEVICE ? "a device is not one of the context's"
                                                       : "out of memory");
    return status;
}

static bool take_module(const struct call *call, clcc_report *report, struct recipe *recipe)
{
    struct error *error = &report->error;
    struct buf constants = {0};
    if (!call->module.data || (call->count && !call->constants))
        return fail(error, FAULT_INVALID, "the module or its constants are NULL");
    bool done = spirv_check(call->module, "the module", error);
    for (cl_uint i = 0; done && i < call->count; i++) {
        const clcc_constant *given = &call->constants[i];
        struct constant constant;
        done = spirv_find_constant(call->module, given->id, "the module", &constant, error) &&
               ((given->value && given->size == constant.size) ||
                fail(error, FAULT_INVALID, "specialization constant %u has %zu bytes, not %zu",
                     given->id, constant.size, given->value ? given->size : 0));
        if (done)
            constants_set(&constants, given->id, (struct span){given->value, given->size});
    }
    recipe->source = call->module;
    recipe->constants =
        (struct span){arena_copy(&report->arena, buf_span(&constants)), constants.size};
    done = done && (!(constants.failed || report->arena.failed) || fail_memory(error));
    buf_free(&constants);
    return done;
}

static bool take_units(const struct call *call, clcc_report *report, struct recipe *recipe)
{
    if (call->count == 0 || !call->units)
        return fail(&report->error, FAULT_INVALID, "no units were given");
    struct arena *arena = &report->arena;
    struct recipe *units = arena_alloc(arena, call->count * sizeof *units);
    struct buf text = {0};
    bool done = true;
    for (cl_uint i = 0; done && units && i < call->count; i++) {
        const clcc_unit *unit = &call->units[i];
        buf_resize(&text, 0);
        if (!unit->path == !unit->source)
            done = fail(&report->error, FAULT_INVALID,
                        "unit %u must have a path or a source, and not both", i);
        else
            done = unit->path ? source_read(unit->path, true, &text, &report->error)
                              : source_join(1, &unit->source, NULL, &text, &report->error);
        units[i] = (struct recipe){{arena_copy(arena, buf_span(&text)), text.size},
                                   unit->path,
                                   unit->options,
                                   DOOR_LIBRARY,
                                   .stage = STAGE_COMPILE};
    }
    buf_free(&text);
    *recipe = (struct recipe){span_of(""),
                              NULL,
                              call->options,
                              DOOR_LIBRARY,
                              .stage = STAGE_LINK,
                              .units = units,
                              .unit_count = call->count};
    return done && (!arena->failed || fail_memory(&report->error));
}

static bool take_text(const struct call *call, clcc_report *report, struct recipe *recipe)
{
    if (call->way == FROM_FILE && !call->path)
        return fail(&report->error, FAULT_INVALID, "the path is NULL");
    const bool done = call->way == FROM_FILE
                          ? source_read(call->path, true, &report->source, &report->error)
                          : source_join(call->count, call->strings, call->lengths, &report->source,
                                        &report->error);
    recipe->source = buf_span(&report->source);
    return done;
}

static cl_int take_recipe(const struct call *call, clcc_report *report, struct recipe *recipe)
{
    *recipe = (struct recipe){.file = call->path, .options = call->options, .door = DOOR_LIBRARY};
    if ((call->way == FROM_MODULE  ? take_module
         : call->way == FROM_UNITS ? take_units
                                   : take_text)(call, report, recipe))
        return CL_SUCCESS;
    return report->error.fault == FAULT_MEMORY ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_VALUE;
}

static cl_program make_program(const struct call *call, const struct cache *cache,
                               clcc_report *report, cl_int *status)
{
    struct build_request request = {
        cache, .recipe = {span_of(""), .options = call->options, .door = DOOR_LIBRARY}};
    *status = choose_devices(call, report, &request.devices);
    if (*status == CL_SUCCESS && call->way == FROM_PACK && !call->path)
        *status = refuse_call(report, CL_INVALID_VALUE, "the name is NULL");
    if (*status == CL_SUCCESS && call->way == FROM_PACK)
        return load_by_name(report, call->path, call->context, &request, status);
    if (*status == CL_SUCCESS)
        *status = take_recipe(call, report, &request.recipe);
    if (*status != CL_SUCCESS)
        return NULL;

    *status = build_plan(&report->build, &request);
    return report_is_planned(report, *status)
               ? serve_build(&report->build, &(struct serving){.context = call->context}, status)
               : NULL;
}

static cl_program answer_call(const struct call *call, clcc_report **report_ret,
                              cl_int *errcode_ret)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    cl_program program = NULL;
    clcc_report *report = calloc(1, sizeof *report);
    clcc_cache *own = report && !call->cache ? clcc_cache_open(NULL, 0, NULL) : NULL;
    const clcc_cache *cache = call->cache ? call->cache : own;
    if (report && cache)
        program = make_program(call, &cache->cache, report, &status);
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
    const struct call call = {cache,   context,   num_devices, devices,
                              options, FROM_FILE, .path = path};
    return answer_call(&call, report, errcode_ret);
}

cl_program clcc_build_source(clcc_cache *cache, cl_context context, cl_uint num_devices,
                             const cl_device_id *devices, cl_uint count, const char *const *strings,
                             const size_t *lengths, const char *options, clcc_report **report,
                             cl_int *errcode_ret)
{
    const struct call call = {
        cache,        context,        num_devices,        devices,           options,
        FROM_STRINGS, .count = count, .strings = strings, .lengths = lengths};
    return answer_call(&call, report, errcode_ret);
}

cl_program clcc_load(clcc_cache *cache, cl_context context, cl_uint num_devices,
                     const cl_device_id *devices, const char *name, const char *options,
                     clcc_report **report, cl_int *errcode_ret)
{
    const struct call call = {cache,   context,   num_devices, devices,
                              options, FROM_PACK, .path = name};
    return answer_call(&call, report, errcode_ret);
}

cl_program clcc_build_il(clcc_cache *cache, cl_context context, cl_uint num_devices,
                         const cl_device_id *devices, const void *il, size_t size,
                         cl_uint num_constants, const clcc_constant *constants, const char *options,
                         clcc_report **report, cl_int *errcode_ret)
{
    const struct call call = {cache,
                              context,
                              num_devices,
                              devices,
                              options,
                              FROM_MODULE,
                              .count = num_constants,
                              .module = {il, size},
                              .constants = constants};
    return answer_call(&call, report, errcode_ret);
}

cl_program clcc_build_linked(clcc_cache *cache, cl_context context, cl_uint num_devices,
                             const cl_device_id *devices, cl_uint num_units, const clcc_unit *units,
                             const char *link_options, clcc_report **report, cl_int *errcode_ret)
{
    const struct call call = {cache,        context,    num_devices,        devices,
                              link_options, FROM_UNITS, .count = num_units, .units = units};
    return answer_call(&call, report, errcode_ret);
}
