/* `warm --rebuild`: from stored recipes to entries for today's drivers. */
#include "queue/queue.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/record.h"

#include "build/remote.h"
#include "catalog.h"
#include "environment.h"
#include "finish/wishes.h"
#include "tool.h"
#include "worker/task.h"

struct rebuild {
    const struct stored *from;
    const struct device *device;
    struct task task;
    struct result result;
};

struct rebuilder {
    const struct work_options *options;
    device_choice devices;
    struct pool pool;
    struct map seen; /* recipe and target -> its rebuild */
    VEC(struct rebuild *) all;
};

static void skip(const struct rebuilder *rebuilder, const struct stored *stored, const char *why)
{
    rebuilder->options->report(&(struct work_report){WORK_SKIPPED, stored->key, &stored->meta,
                                                     stored->meta.device, why, 0},
                               rebuilder->options->data);
}

/* A header that no file can stand for any more, or NULL. */
static const char *missing_header(const struct stored *stored)
{
    struct map found = {0};
    for (int pass = 0; pass < 2; pass++) {
        struct cursor cursor = {.rest = stored_section(stored, SECTION_INCLUDES)};
        for (struct span include; record_next_named(&cursor, "include", &include);) {
            const char *path =
                path_join(&tool.arena, stored->meta.directory, record_get(include, "path"));
            const struct span directive = span_of(tool_printf(
                "%s %s", record_text(include, "includer"), record_text(include, "name")));
            if (pass == 0 && (span_is(record_get(include, "place"), place_name(PLACE_EMBEDDED)) ||
                              access(path, F_OK) == 0))
                need_memory(map_put(&found, &tool.arena, directive, &found));
            if (pass == 1 && !map_get(&found, directive))
                return path_tidy(&tool.arena, path);
        }
    }
    return NULL;
}

/* The driver's variables as the application had them, not as this shell has. */
static struct span variables_of(const struct stored *stored, const struct vendor *vendor)
{
    struct buf variables = {0};
    struct buf options = {0};
    struct cursor cursor = {.rest = stored_section(stored, SECTION_TARGET)};
    for (struct span variable; record_next_named(&cursor, "variable", &variable);)
        buf_add(&variables, (struct span){variable.data, variable.size + 1});
    cursor = (struct cursor){.rest = stored_section(stored, SECTION_KEY)};
    for (struct span option; record_next_named(&cursor, "driver-option", &option);)
        buf_printf(&options, "%s%s", options.size ? " " : "", option.data);
    if (options.size && vendor->option_variables)
        environment_add(&variables, vendor->option_variables[0], tool_keep(&options).data);
    buf_free(&options);
    return tool_keep(&variables);
}

static struct span environment_with(struct span variables, const struct vendor *vendor)
{
    struct buf environment = {0};
    struct span rest = environment_saved();
    for (struct span item; span_split(&rest, '\0', &item);) {
        const struct span name = span_between(item.data, strchrnul(item.data, '='));
        if (!span_matches(name, vendor->option_variables) &&
            (!span_matches(name, vendor->code_variables) ||
             span_matches(name, vendor->harmless_variables)))
            buf_add(&environment, (struct span){item.data, item.size + 1});
    }
    buf_add(&environment, variables);
    return tool_keep(&environment);
}

static void add(struct rebuilder *rebuilder, const struct stored *stored,
                const struct device *device)
{
    const struct meta *meta = &stored->meta;
    const struct target *target = device_target(device);
    const struct span variables = variables_of(stored, target->vendor);
    /* All of the key but its target, which is what changes. */
    struct buf recipe = {0};
    buf_set(&recipe, stored_section(stored, SECTION_KEY));
    record_set(&recipe, "target", variables);
    record_set(&recipe, "includes", span_of(""));
    const struct span identity =
        span_of(tool_printf("%s %s\n%s\n%s\n%s", digest_hex(target->digest).text,
                            digest_hex(digest_of(tool_keep(&recipe))).text, meta->options,
                            meta->name, meta->directory));

    struct rebuild *rebuild = map_get(&rebuilder->seen, identity);
    if (!rebuild) {
        rebuild = tool_alloc(sizeof *rebuild);
        *rebuild =
            (struct rebuild){stored, device, .task = {.finishing = target->vendor->finishing}};
        rebuild->task.environment = environment_with(variables, target->vendor);
        need_memory(map_put(&rebuilder->seen, &tool.arena, identity, rebuild));
        TOOL_PUSH(&rebuilder->all, rebuild);
    }
    wishes_add_present(&rebuild->task.wishes, stored_section(stored, SECTION_KERNELS));
}

static bool is_same_driver(const struct device *device, const struct meta *meta)
{
    const char *vendor = device_target(device)->vendor->name;
    return strcmp(vendor, meta->vendor) == 0 &&
           (strcmp(device->platform_name, meta->platform) == 0 || vendor_named(vendor)->claims);
}

/* For the devices of the same name or, since upgrades rename them, else all of that driver. */
static void add_for_devices(struct rebuilder *rebuilder, const struct stored *stored)
{
    bool found = false;
    for (int any_name = 0; any_name <= 1 && !found; any_name++) {
        VEC_EACH(device, &rebuilder->devices) {
            if (is_same_driver(*device, &stored->meta) &&
                (any_name || strcmp((*device)->name, stored->meta.device) == 0)) {
                add(rebuilder, stored, *device);
                found = true;
            }
        }
    }
    if (!found)
        skip(rebuilder, stored, "this machine has no device of its driver");
}

/* A link's inputs, as far as they are compiled sources in the cache. */
static stored_list units_of(const struct stored *stored)
{
    stored_list units = {0};
    struct cursor cursor = {.rest = stored_section(stored, SECTION_KEY)};
    for (struct span input; record_next_named(&cursor, "input", &input);) {
        struct digest key;
        struct stored unit;
        if (!digest_parse(input, &key) || !catalog_get(key, ITEM_ENTRY, &unit) ||
            stage_named(unit.meta.step) != STAGE_COMPILE)
            return (stored_list){0};
        TOOL_PUSH(&units, unit);
    }
    return units;
}

/* Why it cannot be built again, or NULL. */
static const char *obstacle(const struct stored *stored)
{
    if (!stored_is_sound(stored))
        return "the entry is damaged";
    if (stage_named(stored->meta.step) != STAGE_LINK) {
        const char *header = missing_header(stored);
        return !stored->has_source ? "its source was not kept"
               : header            ? tool_printf("the header %s is gone", header)
                                   : NULL;
    }
    const stored_list units = units_of(stored);
    const char *why = units.count ? NULL : "not all its inputs are compiled sources in the cache";
    VEC_EACH(unit, &units)
        why = why ? why : obstacle(unit);
    return why;
}

static struct recipe recipe_of(const struct stored *stored)
{
    const struct meta *meta = &stored->meta;
    struct recipe recipe = {
        stored_section(stored, SECTION_SOURCE), meta->name,
        *meta->options ? meta->options : NULL,  door_named(meta->door),
        .application = meta->application,       .stage = stage_named(meta->step)};
    recipe_read_extras(stored_section(stored, SECTION_RECIPE), &recipe);
    return recipe;
}

static void consider(struct rebuilder *rebuilder, const struct stored *stored)
{
    const char *why = obstacle(stored);
    if (why)
        skip(rebuilder, stored, why);
    else
        add_for_devices(rebuilder, stored);
}

static void start(struct rebuilder *rebuilder, struct rebuild *rebuild)
{
    const struct meta *meta = &rebuild->from->meta;
    struct task *task = &rebuild->task;
    rebuild->result.outcome = OUTCOME_MISS;
    because(&rebuild->result.cause, REASON_REBUILD,
            "'clcc warm --rebuild' made it from the entry %s", digest_hex(rebuild->from->key).text);
    task->result = &rebuild->result;
    task->compile = task->specialize = true;
    task->owner = rebuild;
    record_add_text(&task->request, "device", rebuild->device->label);
    record_add_text(&task->request, "directory", *meta->directory ? meta->directory : "/");
    record_add_number(&task->request, "look-first", 1);
    struct recipe recipe = recipe_of(rebuild->from);
    const stored_list units = units_of(rebuild->from);
    VEC(struct recipe) recipes = {0};
    VEC_EACH(unit, &units)
        TOOL_PUSH(&recipes, recipe_of(unit));
    recipe.units = recipes.at;
    recipe.unit_count = recipes.count;
    task_write_recipe(task, &recipe);
    task_start(&rebuilder->pool, task);
}

static void finish(const struct rebuilder *rebuilder, struct rebuild *rebuild)
{
    const char *failure = task_failure(&rebuild->task);
    const bool found = rebuild->result.outcome == OUTCOME_HIT;
    enum work_outcome outcome = found ? WORK_CACHED : WORK_STORED;
    if (found && rebuild->task.step != STEP_COMPILE)
        outcome = WORK_FINISHED;
    if (!failure && outcome != WORK_CACHED)
        remote_mark(tool_cache(), rebuild->result.key);
    rebuilder->options->report(&(struct work_report){failure ? WORK_FAILED : outcome,
                                                     rebuild->result.key, &rebuild->from->meta,
                                                     rebuild->device->name, failure ? failure : "",
                                                     rebuild->task.elapsed_ns},
                               rebuilder->options->data);
    task_free(&rebuild->task);
    result_free(&rebuild->result);
}

void queue_rebuild(const struct work_options *options, uint64_t max_age_ns)
{
    struct rebuilder rebuilder = {
        options, .pool = {.size = options->processes, .timeout_ns = options->timeout_ns}};
    stored_list entries = {0};
    catalog_read(tool_cache_dir(), "", &entries);
    const uint64_t now = clock_wall_ns();
    VEC_EACH(stored, &entries) {
        if (stored->kind != ITEM_ENTRY ||
            (now > stored->used_ns && now - stored->used_ns > max_age_ns))
            continue;
        if (rebuilder.devices.count == 0)
            rebuilder.devices = choose_devices(&(text_list){0});
        consider(&rebuilder, stored);
    }

    /* A few at a time, so that one's steps follow each other, and its scratch files go. */
    size_t started = 0;
    for (size_t ended = 0; ended < rebuilder.all.count;) {
        while (started < rebuilder.all.count && started - ended < options->processes)
            start(&rebuilder, rebuilder.all.at[started++]);
        const struct task *task = task_continue(&rebuilder.pool, pool_wait(&rebuilder.pool));
        if (task) {
            finish(&rebuilder, task->owner);
            ended++;
        }
    }
    pool_wait(&rebuilder.pool);
}
