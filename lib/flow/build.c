#include "flow/build.h"

bool build_makes_executable(const struct build *build)
{
    VEC_EACH(item, &build->options.items)
        if (build->recipe.stage == STAGE_LINK && span_is(item->typed, "-create-library"))
            return false;
    return build->recipe.stage != STAGE_COMPILE;
}

struct device_list build_devices(const struct build *build, struct arena *arena)
{
    struct device_list devices = {arena_alloc(arena, build->devices.count * sizeof(cl_device_id)),
                                  0};
    for (size_t i = 0; devices.at && i < build->devices.count; i++)
        devices.at[devices.count++] = build->devices.at[i].id;
    return devices;
}

struct result *build_result(const struct build *build, cl_device_id device)
{
    VEC_EACH(known, &build->devices)
        if (known->id == device)
            return known->result;
    /* PoCL's contexts list a sub-device's root in its place. */
    cl_device_id root = query_root_device(device);
    return root == device ? NULL : build_result(build, root);
}

const char *build_label(const struct build *build, struct arena *arena)
{
    const char *label = build->recipe.label ? build->recipe.label : build->recipe.file;
    for (size_t i = 0; i < build->recipe.unit_count; i++)
        if (build->recipe.units[i].file)
            label = arena_printf(arena, "%s%s%s", label ? label : "", label ? " + " : "",
                                 build->recipe.units[i].file);
    return label;
}

uint64_t build_patience(const struct build *build)
{
    const uint64_t most_ns = build->cache->settings.value[SETTING_LOCK_WAIT].number;
    return most_ns > build->waited_ns ? most_ns - build->waited_ns : 0;
}
