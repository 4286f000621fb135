/* `clcc warm --rebuild`, which takes the cache for a recording, and compiles it for the drivers
 * that have taken the place of the recorded ones. */

#include "backend/registry.h"
#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/clock.h"
#include "recording/replay.h"
#include "vendor/registry.h"
#include "worker/worker.h"

struct rebuilder {
    const struct work_options *options;
    device_choice devices;
    struct map seen;   /* each program with a target and variables */
    struct map warned; /* each target with variables */
    replay_list all;
};

/* Returns the driver's variables as the application had them, and not as this shell has them. */
static struct span variables_of(const struct stored *stored, const struct vendor *vendor,
                                const char **lacking)
{
    struct buf variables = {0};
    struct buf options = {0};
    struct cursor cursor = {0};
    recorded_section(stored, SECTION_TARGET, &tool.arena, &cursor.rest);
    *lacking = environment_add_stored(&variables, cursor.rest, vendor);
    cursor = (struct cursor){0};
    recorded_section(stored, SECTION_KEY, &tool.arena, &cursor.rest);
    for (struct span option; record_next_named(&cursor, "driver-option", &option);)
        buf_printf(&options, "%s%s", options.size ? " " : "", option.data);
    if (options.size && vendor->identity.option_variables)
        environment_add(&variables, vendor->identity.option_variables[0], tool_keep(&options).data);
    buf_free(&options);
    return tool_keep(&variables);
}

/* Returns those of today's variables that change the code, or else all the others. */
static struct span saved_variables(const struct vendor *vendor, bool that_change_code)
{
    struct buf chosen = {0};
    struct span rest = environment_saved();
    for (struct span item; span_split(&rest, '\0', &item);)
        if (variable_changes_code(vendor, item.data) == that_change_code)
            buf_add(&chosen, (struct span){item.data, item.size + 1});
    return tool_keep(&chosen);
}

static bool holds_all(struct span variables, struct span wanted)
{
    for (struct span item; span_split(&wanted, '\0', &item);) {
        const struct span name = span_until(item.data, '=');
        const char *value = environment_get(variables, arena_copy(&tool.arena, name));
        if (!value || !span_is(item, tool_printf("%.*s=%s", SPAN_ARG(name), value)))
            return false;
    }
    return true;
}

static const char *list_of(struct span variables, const struct vendor *vendor)
{
    const char *list = NULL;
    for (struct span item; span_split(&variables, '\0', &item);) {
        const char *shown = variable_to_store(&tool.arena, vendor, item.data);
        list = list ? tool_printf("%s %s", list, shown) : shown;
    }
    return list ? list : "none";
}

static void warn_of_variables(struct rebuilder *rebuilder, const struct device *device,
                              struct span recorded)
{
    const struct vendor *vendor = device_target(device)->vendor;
    const struct span today = saved_variables(vendor, true);
    const struct span warning = span_of(tool_printf(
        "warning: entries for %s are rebuilt with the driver's variables that they were made with "
        "(%s), and will not serve an application that has today's (%s)",
        device->name, list_of(recorded, vendor), list_of(today, vendor)));
    if ((holds_all(today, recorded) && holds_all(recorded, today)) ||
        map_get(&rebuilder->warned, warning))
        return;
    complain("%s", warning.data);
    need_memory(map_put(&rebuilder->warned, &tool.arena, warning, rebuilder));
}

static void skip(const struct rebuilder *rebuilder, const struct stored *origin, const char *why)
{
    const struct report_row row = report_row_of(&origin->meta, origin->key, TASK_SKIPPED, why);
    rebuilder->options->report(&row, rebuilder->options->data);
}

static void add(struct rebuilder *rebuilder, const struct recorded *program,
                const struct stored *origin, const struct device *device)
{
    const struct target *target = device_target(device);
    const char *lacking = NULL;
    const struct span variables = variables_of(origin, target->vendor, &lacking);
    if (lacking) {
        skip(rebuilder, origin, environment_explain_lacking(lacking));
        return;
    }
    const struct span identity =
        span_of(tool_printf("%zu %s %s", program->index, digest_hex(target->digest).text,
                            list_of(variables, target->vendor)));
    if (map_get(&rebuilder->seen, identity))
        return;

    struct buf environment = {0};
    buf_add(&environment, saved_variables(target->vendor, false));
    buf_add(&environment, variables);
    struct replay *replay = tool_alloc(sizeof *replay);
    *replay = (struct replay){program, HEADERS_PRESENT, .device = device,
                              .cause = "'clcc warm --rebuild'",
                              .task = {.backend = backend_for(target->vendor->name),
                                       .request.device = device->label,
                                       .environment = tool_keep(&environment)}};
    need_memory(map_put(&rebuilder->seen, &tool.arena, identity, replay));
    TOOL_PUSH(&rebuilder->all, replay);
    if (!program->obstacle)
        warn_of_variables(rebuilder, device, variables);
}

static bool is_same_driver(const struct device *device, const struct meta *meta)
{
    const char *vendor = device_target(device)->vendor->name;
    return strcmp(vendor, meta->vendor) == 0 &&
           (strcmp(device->platform_name, meta->platform) == 0 ||
            !vendor_named(vendor)->is_unknown);
}

/* Adds a replay for each device of the same name. If there is none, an upgrade may have renamed
 * the device, so every device of that driver gets one. */
static void add_for_devices(struct rebuilder *rebuilder, const struct recorded *program,
                            const struct stored *origin)
{
    bool found = false;
    for (int any_name = 0; any_name <= 1 && !found; any_name++) {
        VEC_EACH(device, &rebuilder->devices) {
            if (is_same_driver(*device, &origin->meta) &&
                (any_name || strcmp((*device)->name, origin->meta.device) == 0)) {
                add(rebuilder, program, origin, *device);
                found = true;
            }
        }
    }
    if (!found)
        skip(rebuilder, origin, "this machine has no device of its driver");
}

static void report(const struct replay *replay, void *data)
{
    const struct work_options *options = ((const struct rebuilder *)data)->options;
    const struct report_row row = replay_row(replay);
    options->report(&row, options->data);
}

void worker_rebuild(const struct work_options *options, uint64_t max_age_ns)
{
    stored_list all = {0};
    stored_list recent = {0};
    catalog_read(tool_cache_dir(), "", &all);
    const uint64_t now = clock_wall_ns();
    VEC_EACH(stored, &all)
        if (stored->kind == ITEM_ENTRY && !*stored->meta.architecture &&
            (now <= stored->used_ns || now - stored->used_ns <= max_age_ns))
            TOOL_PUSH(&recent, *stored);
    if (recent.count == 0)
        return;

    struct rebuilder rebuilder = {options, .devices = choose_devices(&(text_list){0})};
    const recording programs = recording_read(&recent, &all, HEADERS_PRESENT);
    VEC_EACH(program, &programs)
        VEC_EACH(origin, &(*program)->origins)
            add_for_devices(&rebuilder, *program, *origin);
    replay_all((struct pool){.size = options->processes, .timeout_ns = options->timeout_ns},
               &rebuilder.all, report, &rebuilder);
}
