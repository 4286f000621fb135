/* A child process: reads requests, finds their device, and runs their step. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/record.h"
#include "commands/commands.h"
#include "doctor/doctor.h"
#include "finish/cuda.h"
#include "worker/channel.h"
#include "worker/message.h"
#include "worker/step.h"

enum {
    SECONDS_TO_EXIT = 5
};

cl_context step_context(struct step *step)
{
    static struct map contexts;
    const struct device *device = step->device;
    cl_context context = map_get(&contexts, span_of(device->label));
    cl_int status = CL_SUCCESS;
    if (!context)
        context = opencl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!context)
        die(EXIT_ENVIRONMENT, "cannot open device %s: %s (%d)", device->label,
            opencl_error_name(status), status);
    need_memory(map_put(&contexts, &tool.arena, span_of(device->label), context));
    return context;
}

bool step_is_wanted(struct step *step)
{
    const char *job = record_text(step->request, "job");
    return !*job || access(job, F_OK) == 0 || fail(&step->fault, FAULT_ABSENT, "the job is gone");
}

static bool has_target(const struct device *device, struct span target)
{
    return span_is(target, digest_hex(device_target(device)->digest).text);
}

/* False with a fault, or without one for a job that is held. */
static bool find_device(struct step *step)
{
    const char *label = record_text(step->request, "device");
    const struct span target = record_get(step->request, "target");
    if (*label) {
        step->device = choose_devices(&(text_list){&label, 1, 1}).at[0];
        if (target.size && !has_target(step->device, target))
            die(EXIT_ENVIRONMENT, "device %s has changed since clcc started", label);
        return true;
    }

    bool held = false;
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            if (!has_target(device, target))
                continue;
            held = record_number(step->request, "polite") &&
                   device_target(device)->vendor->finishing == FINISHING_CUBIN &&
                   cuda_is_exclusive(device->id);
            step->device = device;
            if (!held)
                return true;
        }
    }
    record_add_number(step->reply, "held", held);
    return !held && fail(&step->fault, FAULT_ABSENT,
                         "the worker found no device with the application's driver and settings");
}

static bool enter_directory(struct step *step)
{
    const char *directory = record_text(step->request, "directory");
    /* Where it is gone, the key will tell whether that matters. */
    return !*directory || chdir(directory) == 0 || chdir("/") == 0 ||
           fail_errno(&step->fault, "enter", directory);
}

static void run_step(struct step *step)
{
    if (!step_is_wanted(step) || !enter_directory(step) || !find_device(step))
        return;
    switch ((enum step_kind)record_number(step->request, "step")) {
    case STEP_TRIAL:
        run_trial(step->request, step_context(step), step->device->id, step->reply);
        break;
    case STEP_COMPILE:
        step_compile(step);
        break;
    case STEP_FINISH:
        if (device_target(step->device)->vendor->finishing == FINISHING_CUBIN)
            step_add_cubin(step);
        else if (device_target(step->device)->vendor->finishing == FINISHING_KERNELS)
            step_describe_kernels(step);
        else
            step_gather_variants(step);
        break;
    case STEP_SPECIALIZE:
        step_specialize(step);
        break;
    }
}

static void serve(struct span request, struct buf *reply)
{
    struct step step = {.request = request, .reply = reply};
    buf_resize(reply, 0);
    message_read_result(request, &step.result);
    run_step(&step);
    message_write_result(reply, &step.result);
    record_add_text(reply, "fault", step.fault.text);
    result_free(&step.result);
    need_memory(!reply->failed);
}

static enum exit_status run(int argc, char **argv)
{
    struct buf request = {0};
    struct buf reply = {0};
    if (fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC) != 0)
        die(EXIT_USAGE, WORKER_COMMAND " is for clcc's own use");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    tool.cache_dir = argc > 1 ? argv[1] : NULL;
    tool_cache_quietly();
    while (channel_receive(WORKER_FD, &request)) {
        serve(buf_span(&request), &reply);
        if (!channel_send(WORKER_FD, buf_span(&reply)))
            break;
    }
    buf_free(&request);
    buf_free(&reply);
    alarm(SECONDS_TO_EXIT); /* in case the driver hangs on its way out */
    return EXIT_DONE;
}

const struct command command_worker = {.name = WORKER_COMMAND, .help = "", .run = run};
