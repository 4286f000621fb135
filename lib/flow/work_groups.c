#include "flow/work_groups.h"

#define LANGUAGE "-cl-std=CL"
#define ALLOW_UNEVEN LANGUAGE "2.0"
#define ASK_EVEN "-cl-uniform-work-group-size"

void work_groups_read_options(const struct options *options, struct traits *traits)
{
    bool is_recent = false;
    VEC_EACH(item, &options->items) {
        traits->asks_even_groups |= span_is(item->typed, ASK_EVEN);
        if (item->kind == OPTION_FLAG && span_starts(item->typed, LANGUAGE))
            is_recent = !span_starts(item->typed, LANGUAGE "1.");
    }
    traits->uneven_groups = is_recent && !traits->asks_even_groups;
}

static bool links_uneven_groups(const struct build *build)
{
    return build->plan->recipe.stage == STAGE_LINK && build->plan->traits.uneven_groups &&
           build->plan->is_executable;
}

bool work_groups_can_be_kept(const struct build *build, struct cause *cause)
{
    return !links_uneven_groups(build) || !build->plan->vendor->is_unknown ||
           because(cause, REASON_UNKNOWN_DRIVER,
                   "this driver is not known to keep the inputs' -cl-std in a linked binary");
}

const char *work_groups_load_option(const struct build *build)
{
    const bool is_even = build->plan->recipe.stage == STAGE_LINK
                             ? build->plan->traits.asks_even_groups
                             : !build->plan->traits.uneven_groups;
    /* The driver takes the second option only together with the first. */
    return is_even && build->plan->vendor->binary.load_allows_uneven_groups ? ALLOW_UNEVEN
               " " ASK_EVEN
                                                                            : NULL;
}

void work_groups_mark_binary(const struct build *build, struct buf *binary)
{
    struct buf marked = {0};
    if (!build->plan->vendor->binary.set_options || !links_uneven_groups(build))
        return;
    if (!build->plan->vendor->binary.set_options(buf_span(binary), ALLOW_UNEVEN, &marked))
        buf_free(&marked);
    buf_free(binary);
    *binary = marked;
}

/* NULL unless the driver has taken the rule from the marked binaries. */
static cl_program load_marked(const struct build *build, cl_context context, cl_program linked,
                              struct device_list devices, struct arena *arena)
{
    struct buf *binaries = arena_alloc(arena, devices.count * sizeof *binaries);
    struct span *marked = arena_alloc(arena, devices.count * sizeof *marked);
    if (!binaries || !marked || program_take_binaries(linked, devices, binaries) != CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0; i < devices.count; i++) {
        work_groups_mark_binary(build, &binaries[i]);
        marked[i] = buf_span(&binaries[i]);
    }
    cl_int status = CL_SUCCESS;
    cl_program loaded =
        program_load(context, &build->plan->vendor->binary.load, devices, marked, NULL, &status);
    for (cl_uint i = 0; i < devices.count; i++)
        buf_free(&binaries[i]);
    if (loaded && strstr(query_build_options(arena, loaded, devices.at[0]), ALLOW_UNEVEN))
        return loaded;
    program_release(loaded);
    return NULL;
}

cl_program work_groups_restore(struct build *build, cl_context context, cl_program linked,
                               struct device_list devices)
{
    if (!build->plan->vendor->binary.set_options || !links_uneven_groups(build) ||
        build->uncached.reason == REASON_DISABLED)
        return linked;
    struct arena arena = {0};
    cl_program loaded = load_marked(build, context, linked, devices, &arena);
    arena_free(&arena);
    if (loaded) {
        program_release(linked);
        build->is_reloaded = true;
        return loaded;
    }
    because(&build->uncached, REASON_NO_BINARY,
            "the driver's binary would not keep the inputs' -cl-std");
    return linked;
}
