/* The hidden command that a child of the pool runs. It reads requests, finds their device, and has
 * the device's back end run their step. */
#include "backend/registry.h"
#include "base/record.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "doctor/doctor.h"
#include "flow/build.h"
#include "os/folder.h"
#include "os/tool/background.h"
#include "pool/channel.h"

enum {
    SECONDS_TO_EXIT = 5
};

static bool has_target(const struct device *device, const char *target)
{
    return strcmp(target, digest_hex(device_target(device)->digest).text) == 0;
}

static const struct backend *backend_of(const struct device *device)
{
    return backend_for(device_target(device)->vendor->name);
}

static struct device *find_stand_in(struct family_member member, struct error *why)
{
    static struct map known;
    const char *name = member.architecture->name;
    struct device *device = map_get(&known, span_of(name));
    if (device)
        return device;
    struct buf record = {0};
    const struct device *driver = NULL;
    record_add_text(&record, "architecture", name);
    const bool is_possible = member.family->describe(member.architecture, &record, &driver, why);
    const struct span fields = tool_keep(&record);
    if (!is_possible)
        return NULL;
    device = device_stand_in(fields, member.family->vendor, driver);
    need_memory(map_put(&known, &tool.arena, span_of(name), device));
    return device;
}

/* If it returns false, the reply has a fault, or says that the job is held. */
static bool find_device(struct step *step)
{
    const struct step_request *request = &step->request;
    if (*request->device) {
        const char *label = request->device;
        const struct family_member member = family_find(label);
        step->family = member.family;
        step->device = member.family ? find_stand_in(member, &step->reply.fault)
                                     : choose_devices(&(text_list){&label, 1, 1}).at[0];
        if (!step->device)
            return false;
        if (*request->target && !has_target(step->device, request->target))
            die(EXIT_ENVIRONMENT, "device %s has changed since clcc started", label);
        return true;
    }

    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            if (!has_target(device, request->target))
                continue;
            const struct backend *backend = backend_of(device);
            step->reply.held =
                request->polite && backend->is_exclusive && backend->is_exclusive(device->id);
            step->device = device;
            if (!step->reply.held)
                return true;
        }
    }
    return !step->reply.held &&
           fail(&step->reply.fault, FAULT_ABSENT,
                "the worker found no device with the application's driver and settings");
}

static bool enter_directory(struct step *step)
{
    const char *directory = step->request.directory;
    /* If the folder is gone, the key will tell whether that matters. */
    return !*directory || folder_enter(directory) || folder_enter("/") ||
           fail_errno(&step->reply.fault, "enter", directory);
}

static void run_step(struct step *step)
{
    if (*step->request.job)
        folder_never_create(tool_printf("%s/" STORE_FOLDER, tool_cache_dir()));
    if (!step_is_wanted(step) || !enter_directory(step) || !find_device(step))
        return;
    if (step->request.kind == STEP_DESCRIBE) {
        buf_set(&step->entry.target, buf_span(&device_target(step->device)->fields));
        return;
    }
    if (step->request.kind == STEP_TRIAL) {
        run_trial(step);
        return;
    }
    if (step->request.kind == STEP_EXERCISE) {
        run_exercise(step);
        return;
    }
    const struct backend *backend = backend_of(step->device);
    bool (*const steps[])(struct step *) = {[STEP_COMPILE] = backend->compile,
                                            [STEP_FINISH] = backend->finish,
                                            [STEP_SPECIALIZE] = backend->specialize};
    steps[step->request.kind](step);
}

static void serve(struct span request, struct buf *reply)
{
    struct step step = {0};
    message_read_request(request, &step.request, &step.entry);
    run_step(&step);
    message_write_reply(reply, &step.reply, &step.entry);
    build_free(&step.build);
    arena_free(&step.arena);
    entry_state_free(&step.entry);
    step_request_free(&step.request);
}

static enum exit_status run(int argc, char **argv)
{
    struct buf request = {0};
    struct buf reply = {0};
    if (!background_become_child(CHILD_FD))
        die(EXIT_USAGE, CHILD_COMMAND " is for clcc's own use");
    tool.cache_dir = argc > 1 ? argv[1] : NULL;
    tool_cache_quietly();
    while (channel_receive(CHILD_FD, &request)) {
        serve(buf_span(&request), &reply);
        if (!channel_send(CHILD_FD, buf_span(&reply)))
            break;
    }
    buf_free(&request);
    buf_free(&reply);
    background_end_after(SECONDS_TO_EXIT); /* in case the driver hangs on its way out */
    return EXIT_DONE;
}

const struct command command_child = {.name = CHILD_COMMAND, .help = "", .run = run};
