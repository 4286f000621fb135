/* The whole round on each device: build, store, load, run. It uses a cache of its own. */
#include "doctor/doctor.h"

#include "base/clock.h"
#include "base/record.h"
#include "build/build.h"
#include "devices.h"
#include "driver/program.h"
#include "environment.h"
#include "launch.h"
#include "print.h"
#include "scratch.h"
#include "tool.h"
#include "worker/pool.h"
#include "worker/step.h"

enum {
    TRIAL_SECONDS = 120,
    ITEMS = 4
};

static const char source[] =
    "kernel void trial(global int *out) { out[get_global_id(0)] = 7 * get_global_id(0) + 1; }\n";

/* NULL when the kernel gives the right values. */
static const char *launch(cl_context context, cl_device_id device, cl_program program)
{
    cl_int values[ITEMS] = {0};
    const cl_int status = launch_kernel(context, device, program, "trial",
                                        (const size_t[]){ITEMS, 1, 1}, values, sizeof values);
    if (status != CL_SUCCESS)
        return tool_printf("the launch failed with %s (%d)", opencl_error_name(status), status);
    for (cl_int i = 0; i < ITEMS; i++)
        if (values[i] != 7 * i + 1)
            return "the kernel ran and gave wrong values";
    return NULL;
}

/* NULL when the build has the expected outcome and, if that is a hit, its kernel runs. */
static const char *build_once(const struct cache *cache, cl_context context, cl_device_id device,
                              enum outcome expected, struct buf *reply)
{
    struct build build = {0};
    const struct recipe recipe = {.source = span_of(source), .door = DOOR_TOOL};
    cl_int status = build_plan(&build, cache, &recipe, (struct device_list){&device, 1}, NULL);
    const char *fault = opencl_error_name(status);
    if (status == CL_SUCCESS) {
        cl_program program = build_run(&build, context, &status);
        const struct result *result = build.results.at[0];
        if (result->outcome != expected)
            fault = tool_printf("%s: %s%s%s",
                                expected == OUTCOME_HIT ? "the reload failed"
                                                        : "the build was not stored",
                                result->cause.text, result->outcome == OUTCOME_FAILED ? ": " : "",
                                result->outcome == OUTCOME_FAILED ? buf_text(&result->log) : "");
        else
            fault = expected == OUTCOME_HIT ? launch(context, device, program) : NULL;
        record_add_number(reply, outcome_name(expected),
                          expected == OUTCOME_HIT ? build.load_ns : result->compile_ns);
        program_release(program);
    }
    build_free(&build);
    return fault;
}

void run_trial(struct span request, cl_context context, cl_device_id device, struct buf *reply)
{
    struct cache cache;
    need_memory(cache_open(&cache, &(struct cache_request){.dir = record_text(request, "cache"),
                                                           .origin = "",
                                                           .ignore_settings = true}));
    const char *fault = build_once(&cache, context, device, OUTCOME_MISS, reply);
    if (!fault)
        fault = build_once(&cache, context, device, OUTCOME_HIT, reply);
    record_add_text(reply, "fault", fault);
    cache_close(&cache);
}

static void report_trial(const struct order *order)
{
    const struct device *device = order->owner;
    const struct span reply = buf_span(&order->message);
    const char *name = tool_printf("%s %s", device->label, device->name);
    if (order->accident.reason != REASON_NONE)
        report_check(
            VERDICT_FAILED, "device",
            tool_printf("%s: %s: %.*s", name, order->accident.text, SPAN_ARG(span_trim(reply))),
            "update or reinstall the driver; meanwhile choose other devices with -d");
    else if (*record_text(reply, "fault"))
        report_check(VERDICT_FAILED, "device",
                     tool_printf("%s: %s", name, record_text(reply, "fault")),
                     "unset the driver's own variables, or update it; until then, programs for it "
                     "are built from source");
    else
        report_check(VERDICT_OK, "device",
                     tool_printf("%s: built in %s, reloaded in %s, ran correctly", name,
                                 format_duration(record_number(reply, outcome_name(OUTCOME_MISS))),
                                 format_duration(record_number(reply, outcome_name(OUTCOME_HIT)))),
                     NULL);
}

void check_devices(void)
{
    struct pool pool = {.size = 1, .timeout_ns = TRIAL_SECONDS * NS_PER_SECOND};
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            struct order *order = tool_alloc(sizeof *order);
            order->owner = device;
            order->environment = environment_saved();
            record_add_number(&order->message, "step", STEP_TRIAL);
            record_add_text(&order->message, "device", device->label);
            record_add_text(&order->message, "cache",
                            tool_printf("%s/%s", scratch_folder(), device->label));
            need_memory(!order->message.failed);
            pool_submit(&pool, order);
        }
    }
    for (struct order *order; (order = pool_wait(&pool));) {
        report_trial(order);
        buf_free(&order->message);
    }
}
