/* Whether an application that is started in this environment gets the layer. */
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "doctor/doctor.h"
#include "machine/devices.h"
#include "machine/loader.h"
#include "opencl/program.h"
#include "opencl/variables.h"

#define SWITCH_ON "eval \"$(clcc env)\""

/* The layer itself is asked, because loaders pass over one that does not load. */
static bool has_layer(const struct platform *platform)
{
    return query_extension(platform->devices.at[0].id, LEAVE_ALONE_FUNCTION) != NULL;
}

static const char *find_cure(const char *layer)
{
    if (strchr(layer, '/') && !file_exists(layer))
        return tool_printf("%s does not exist: take it out of " LAYERS_VARIABLE
                           " and " DRIVERS_VARIABLE ", and run " SWITCH_ON,
                           layer);
    return loader_way_in(loader_path()) == WAY_NONE ? OLD_LOADER_CURE
                                                    : "run " SWITCH_ON
                                                      " after anything that sets " DRIVERS_VARIABLE;
}

void check_switch(void)
{
    const char *layer = arena_copy(
        &tool.arena, listed_layer(environment_get(environment_saved(), LAYERS_VARIABLE)));
    const struct platform *left_out = NULL;
    bool is_on = false;
    VEC_EACH(platform, all_platforms()) {
        if (platform->devices.count && has_layer(platform))
            is_on = true;
        else if (platform->devices.count)
            left_out = platform;
    }

    if (tool_cache()->no_writing.reason == REASON_DISABLED)
        checkup_check(VERDICT_OK, "switch", "clcc is off, because it is disabled", NULL);
    else if (left_out && (is_on || *layer))
        checkup_check(
            VERDICT_WARNING, "switch",
            tool_printf("clcc is off for %s, although it was switched on", left_out->name),
            find_cure(layer));
    else if (is_on || *layer)
        checkup_check(VERDICT_OK, "switch",
                      "clcc is on for every program that is started from here", NULL);
    else
        checkup_check(VERDICT_OK, "switch",
                      "clcc is off outside 'clcc run'; " SWITCH_ON " switches it on", NULL);
}
