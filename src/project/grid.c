#include "project/grid.h"

#include <errno.h>

#include "os/tool/files.h"
#include "pool/channel.h"

/* ---- Columns ---- */

static void add_device(struct grid *grid, const char *word, const struct device *device,
                       bool is_only)
{
    VEC_EACH(known, &grid->columns)
        if (known->device &&
            digest_equal(device_target(known->device)->digest, device_target(device)->digest))
            return;
    TOOL_PUSH(&grid->columns,
              (struct column){is_only ? word : tool_printf("%s/%s", word, device->name),
                              .word = word, device});
}

/* Returns false if the word is none for a device. */
static bool add_devices(struct grid *grid, const char *word)
{
    const device_choice named = devices_named(word);
    device_choice devices = {0};
    bool are_equal = true;
    /* A processor's maker is in the name of any driver's device for it. */
    VEC_EACH(device, &named)
        if (!is_vendor_word(word) || vendor_word_fits(word, device_target(*device)))
            TOOL_PUSH(&devices, *device);
    VEC_EACH(device, &devices)
        are_equal &=
            digest_equal(device_target(*device)->digest, device_target(devices.at[0])->digest);
    VEC_EACH(device, &devices)
        add_device(grid, word, *device, are_equal);
    if (devices.count)
        return true;
    if (!needs_driver(word) && !is_vendor_word(word))
        return false;
    TOOL_PUSH(&grid->columns,
              (struct column){word, .word = word,
                              .obstacle = "this machine has no such device (see 'clcc devices'); "
                                          "for one that is absent, name its architecture"});
    return true;
}

static const struct possible_target *find_target(const possible_targets *targets, const char *name)
{
    VEC_EACH(target, targets)
        if (strcmp(target->member.architecture->name, name) == 0)
            return target;
    return NULL;
}

static bool has_column(const struct grid *grid, const char *name)
{
    VEC_EACH(column, &grid->columns)
        if (strcmp(column->name, name) == 0)
            return true;
    return false;
}

/* A group whose compiler is missing is one column. */
static void add_architectures(struct grid *grid, const possible_targets *examined,
                              const char *typed)
{
    possible_targets named = {0};
    targets_take(&named, typed);
    VEC_EACH(each, &named) {
        const char *name = each->member.architecture->name;
        const struct possible_target *target = find_target(examined, name);
        const bool is_group =
            target->group && target->why_not.fault != FAULT_SYSTEM && !target->device;
        if (target_is_passed_over(examined, target))
            TOOL_PUSH(&grid->passed_over, name);
        else if (!has_column(grid, is_group ? target->group : name))
            TOOL_PUSH(&grid->columns,
                      (struct column){is_group ? target->group : name,
                                      is_group ? NULL : target->group, .device = target->device,
                                      target->device ? NULL : target_obstacle(target)});
    }
}

static bool names_architectures(const char *name)
{
    return strchr(name, ':') || family_find(name).family;
}

/* The profiles are also examined with what each item requires. */
static possible_targets examine_architectures(const struct project *project)
{
    possible_targets targets = {0};
    VEC_EACH(name, &project->targets)
        if (names_architectures(name->text))
            targets_take(&targets, name->text);
    for (size_t i = 0, count = targets.count; i < count; i++)
        VEC_EACH(item, &project->items)
            if (targets.at[i].member.family->is_profile && *item->required)
                targets_take(&targets, tool_printf("%s%s", targets.at[i].member.architecture->name,
                                                   item->required));
    targets_examine(&targets);
    return targets;
}

static void add_columns(struct grid *grid, const possible_targets *examined, enum grid_use use)
{
    VEC_EACH(name, &grid->project->targets) {
        possible_targets named = {0};
        tool.place = name->place;
        if (names_architectures(name->text) || !add_devices(grid, name->text))
            targets_take(&named, name->text);
        if (named.count && (use == GRID_TO_CHECK || !named.at->member.family->is_profile))
            add_architectures(grid, examined, name->text);
    }
    tool.place = NULL;
}

/* ---- Lanes ---- */

enum closeness {
    NOT_MEANT,
    AS_VENDOR,
    AS_TARGET
};

static enum closeness closeness_of(const struct column *column, const char *whom)
{
    const struct target *target = column->device ? device_target(column->device) : NULL;
    if (strcmp(column->name, whom) == 0 || span_is(span_until(column->name, '+'), whom) ||
        (column->word && strcmp(column->word, whom) == 0) ||
        (column->word && target && strcmp(target->architecture, whom) == 0))
        return AS_TARGET;
    return span_is(span_until(column->name, ':'), whom) ||
                   (target && vendor_word_fits(whom, target))
               ? AS_VENDOR
               : NOT_MEANT;
}

static bool is_for(const struct project_item *item, const struct column *column)
{
    bool is_meant = item->only.count == 0;
    VEC_EACH(whom, &item->only)
        is_meant |= closeness_of(column, *whom) != NOT_MEANT;
    return is_meant;
}

static void add_parts(struct grid *grid, struct lane *lane)
{
    const struct project_item *item = lane->item;
    struct request request = item->request;
    for (enum closeness closeness = AS_VENDOR; closeness <= AS_TARGET; closeness++)
        VEC_EACH(each, &item->options_for)
            if (closeness_of(&grid->columns.at[lane->column], each->whom) == closeness)
                request_add_options(&request, each->options);
    const request_list requests = matrix_expand(&request, &item->axes);
    device_choice *devices = tool_alloc(sizeof *devices);
    TOOL_PUSH(devices, lane->device);
    VEC_EACH(each, &requests)
        TOOL_PUSH(&grid->parts,
                  (struct batch_part){each, devices, item->files.at, item->files.count, lane});
}

static void find_stand_in(struct grid *grid, struct lane *lane)
{
    lane->description = lane->device->stands_for
                            ? description_shipped(family_find(lane->device->name))
                            : description_of_present(lane->device);
    if (!lane->description)
        lane->obstacle = "clcc has no stand-in for it, which 'run' needs (see 'clcc targets')";
    else if (!grid->real_device)
        grid->real_device = stand_in_real_device(NULL);
}

static void add_lane(struct grid *grid, const possible_targets *examined,
                     const struct project_item *item, size_t index)
{
    const struct column *column = &grid->columns.at[index];
    struct lane lane = {item, index, column->device, .obstacle = column->obstacle};
    if (column->device && is_profile(column->name)) {
        const struct possible_target *target =
            find_target(examined, tool_printf("%s%s", column->name, item->required));
        lane.device = target->device;
        lane.obstacle = target->device ? NULL : target_obstacle(target);
    }
    if (item->command && lane.device)
        find_stand_in(grid, &lane);
    TOOL_PUSH(&grid->lanes, lane);
}

struct grid *grid_make(const struct project *project, enum grid_use use)
{
    struct grid *grid = tool_alloc(sizeof *grid);
    const possible_targets examined = examine_architectures(project);
    struct map known = {0};
    grid->project = project;
    add_columns(grid, &examined, use);
    VEC_EACH(column, &grid->columns)
        if (column->obstacle && use == GRID_TO_BUILD)
            die(EXIT_ENVIRONMENT, "cannot build for %s: %s", column->name, column->obstacle);
    VEC_EACH(item, &project->items)
        for (size_t i = 0; i < grid->columns.count; i++)
            if (is_for(item, &grid->columns.at[i]))
                add_lane(grid, &examined, item, i);
    if (grid->lanes.count == 0)
        die_usage(grid->columns.count ? "no program is meant for these targets"
                                      : "the targets are all profiles, which make no code");
    VEC_EACH(lane, &grid->lanes) {
        if (lane->obstacle && use == GRID_TO_BUILD)
            die(EXIT_ENVIRONMENT, "cannot run %s for %s: %s", lane->item->command,
                lane->device->name, lane->obstacle);
        if (lane->obstacle)
            continue;
        if (!map_get(&known, span_of(lane->device->label)))
            TOOL_PUSH(&grid->devices, lane->device);
        need_memory(map_put(&known, &tool.arena, span_of(lane->device->label), lane));
        if (!lane->item->command)
            add_parts(grid, lane);
    }
    return grid;
}

struct tally *lane_run(const struct grid *grid, const struct lane *lane,
                       const struct batch_options *batch,
                       void (*built)(const struct build *build, void *data), void *data,
                       struct buf *output)
{
    struct stand_in_target *target = tool_alloc(sizeof *target);
    char *script = (char *)tool_printf("exec <" FILE_NULL " 2>&1; %s", lane->item->command);
    *target = (struct stand_in_target){
        {lane->description, .described = device_target(description_device(lane->description))},
        lane->device};
    const struct host_options options = {
        .command = (char *[]){(char[]){"/bin/sh"}, (char[]){"-c"}, script, NULL},
        .real_device = grid->real_device,
        .force = batch->force,
        .jobs = batch->jobs,
        .timeout_ns = batch->timeout_ns,
        .output = output ? file_for_output() : FILE_STDERR,
        .built = built,
        .data = data};
    if (options.output < 0 || !host_run(&options, target))
        die(EXIT_ENVIRONMENT, "cannot run %s: %s", lane->item->command, strerror(errno));
    if (output) {
        channel_take_output(options.output, output);
        file_close(options.output);
    }
    return &target->tally;
}
