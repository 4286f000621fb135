/* The worker's side: compile one file for one device, store the entry, and report. A request is
 * a result (message.h) with these fields beside it:
 *
 *     file, source, options   the recipe
 *     device, target          PLATFORM.DEVICE, and the digest that it must have
 *     time-ns                 when the build began
 *     last-pass               0 while more passes for launch variants are to come
 *
 * A request with a "cache" field is for the doctor's trial instead. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/record.h"
#include "commands/commands.h"
#include "devices.h"
#include "doctor/doctor.h"
#include "driver/program.h"
#include "worker/channel.h"
#include "worker/message.h"

enum {
    SECONDS_TO_EXIT = 5
};

/* Contexts are kept, since making one can take longer than a build. */
struct open_device {
    const struct device *device;
    cl_context context;
};

static struct open_device open_device(const char *label)
{
    static VEC(struct open_device) open;
    VEC_EACH(known, &open)
        if (strcmp(known->device->label, label) == 0)
            return *known;

    cl_int status = CL_SUCCESS;
    const struct device *device = choose_devices(&(text_list){&label, 1, 1}).at[0];
    const struct open_device opened = {
        device, opencl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &status)};
    if (!opened.context)
        die(EXIT_ENVIRONMENT, "cannot open device %s: %s (%d)", label, opencl_error_name(status),
            status);
    TOOL_PUSH(&open, opened);
    return opened;
}

/* Only the first build of a source is cold. Later passes and upgrades find it in the driver's
 * cache, and their time and log say less. */
static void carry_over(struct result *result, struct span request)
{
    const uint64_t compile_ns = record_number(request, "compile-ns");
    if (result->outcome != OUTCOME_MISS || compile_ns == 0)
        return;
    result->finish_ns += result->compile_ns + record_number(request, "finish-ns");
    result->compile_ns = compile_ns;
    buf_set(&result->log, record_get(request, "log"));
    buf_set(&result->output, record_get(request, "output"));
}

static void compile(struct span request, struct open_device open, struct buf *reply)
{
    const struct recipe recipe = {record_get(request, "source"), record_text(request, "file"),
                                  record_text(request, "options"), "tool", NULL};
    cl_device_id id = open.device->id;
    const struct device_list devices = {&id, 1};
    struct build build = {0};
    cl_int status = build_plan(&build, tool_cache(), &recipe, devices, NULL);
    if (status != CL_SUCCESS)
        die(EXIT_ENVIRONMENT, "device %s cannot be examined: %s", open.device->label,
            opencl_error_name(status));
    if (!span_is(record_get(request, "target"),
                 digest_hex(build.results.at[0]->target->digest).text))
        die(EXIT_ENVIRONMENT, "device %s has changed since clcc started", open.device->label);
    build.time_ns = record_number(request, "time-ns");

    /* A header may have changed since the look-up: the key and its standing are this plan's. */
    struct result *result = build.results.at[0];
    const struct digest key = result->key;
    message_read_result(request, result);
    const bool same_key = digest_equal(key, result->key);
    result->key = key;
    if (build.uncached.reason != REASON_NONE) {
        result->outcome = OUTCOME_UNCACHED;
        result->cause = build.uncached;
    }

    channel_take_output(STDERR_FILENO, &result->output); /* start-up noise */
    program_release(build_compile(&build, open.context, devices, &status));
    fflush(stdout);
    channel_take_output(STDERR_FILENO, &result->output);
    if (same_key)
        carry_over(result, request);
    if (result->outcome != OUTCOME_MISS || record_number(request, "last-pass"))
        build_keep(&build, result);

    message_write_result(reply, result);
    build_free(&build);
}

static void serve(struct span request, struct buf *reply)
{
    const struct open_device open = open_device(record_text(request, "device"));
    buf_resize(reply, 0);
    if (*record_text(request, "cache"))
        run_trial(request, open.context, open.device->id, reply);
    else
        compile(request, open, reply);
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
