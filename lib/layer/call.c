#include "layer/call.h"

#include <stdlib.h>

#include "flow/plan.h"
#include "flow/queue.h"
#include "flow/repeat.h"

cl_int call_driver(const struct call *call)
{
    const struct headers *headers = &call->headers;
    if (call->stage == STAGE_COMPILE)
        return layer_next->clCompileProgram(call->handle, call->count, call->devices, call->options,
                                            headers->count, headers->programs, headers->names,
                                            call->notify, call->data);
    return layer_next->clBuildProgram(call->handle, call->count, call->devices, call->options,
                                      call->notify, call->data);
}

bool understand(const struct call *call, cl_context context, struct arena *arena,
                struct device_list *devices, uint64_t *bits)
{
    struct device_list all;
    if ((call->data && !call->notify) ||
        query_context_devices(arena, context, &all) != CL_SUCCESS || all.count > MOST_DEVICES ||
        device_list_choose(arena, all, call->count, call->devices, devices) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < devices->count; i++)
        *bits |= UINT64_C(1) << device_list_find(all, devices->at[i]);
    return true;
}

struct twin *new_twin(const char *options)
{
    struct twin *twin = calloc(1, sizeof *twin);
    if (twin && cache_open(&twin->cache, &(struct cache_request){0})) {
        twin->options = options ? arena_copy(&twin->build.arena, span_of(options)) : NULL;
        return twin;
    }
    free_twin(twin);
    return NULL;
}

static struct span copy_of(struct arena *arena, struct span bytes)
{
    const char *copy = arena_copy(arena, bytes);
    return (struct span){copy, arena->failed ? 0 : bytes.size};
}

struct recipe recipe_for(const struct program *program, struct twin *twin, enum stage stage,
                         struct span embedded)
{
    struct arena *arena = &twin->build.arena;
    arena->failed |= program->constants.failed;
    return (struct recipe){buf_span(&program->source),
                           .options = twin->options,
                           .door = DOOR_LAYER,
                           .program = program->handle,
                           .embedded = copy_of(arena, embedded),
                           .stage = stage,
                           .constants = copy_of(arena, buf_span(&program->constants))};
}

bool settle_twin(struct twin *twin, cl_program built, cl_int status)
{
    struct build *build = &twin->build;
    const bool executable = build_makes_executable(build);
    twin->serves = status == CL_SUCCESS;
    VEC_EACH(result, &build->results)
        twin->serves &= (*result)->outcome == OUTCOME_HIT;
    /* The twin also serves if its program was made in the place of the driver's own. */
    if (built && build->recipe.stage != STAGE_COMPILE)
        twin->serves |=
            build->recipe.stage == STAGE_LINK ? build->is_reloaded : built != build->recipe.program;
    twin->watched = status == CL_SUCCESS && queue_wants_launches(build);
    twin->program = twin->serves ? built : NULL;
    if (!twin->serves)
        program_release(built);
    if (!twin->serves || !build_repeat_needs_scan(build))
        scan_free(&build->scan);
    /* Only an executable is slimmed. A later link needs the keys and binaries of anything else. */
    if (!twin->serves && executable)
        build_slim(build);
    return status == CL_SUCCESS && (twin->serves || twin->watched || !executable);
}

cl_uint context_references(cl_context context)
{
    cl_uint count = 0;
    layer_next->clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}
