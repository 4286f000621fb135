/* The whole round on each device: build, store, load, run. It uses a cache of its own. */
#include "backend/driver/launch.h"
#include "cli/environment.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool.h"
#include "doctor/doctor.h"
#include "flow/build.h"
#include "pool/pool.h"

enum {
    TRIAL_SECONDS = 120,
    ITEMS = 4
};

static const char source[] =
    "kernel void trial(global int *out) { out[get_global_id(0)] = 7 * get_global_id(0) + 1; }\n";

/* Returns NULL if the kernel gives the right values. */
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

static cl_program load_or_store(struct build *build, cl_context context)
{
    const struct compilation compilation = {
        context, build->plan->devices,
        .in_own_folder = build->plan->vendor->binary.is_in_shared_folder, .describes_fully = true};
    cl_int status = CL_SUCCESS;
    if (build_find(build, FIND_HERE))
        return build_load(build, context, ARGUMENTS_FROM_DRIVER, &status);
    cl_program program = build_compile(build, &compilation, &status);
    if (program)
        build_take(build, &compilation, program);
    build_store(build, build->results.at[0], NULL);
    return program;
}

/* Returns NULL if the build has the expected outcome and, if that is a hit, its kernel runs. */
static const char *build_once(struct step *step, const struct cache *cache, enum outcome expected)
{
    cl_context context = step_context(step);
    cl_device_id device = step->device->id;
    struct build build = {0};
    const struct recipe recipe = {.source = span_of(source), .door = DOOR_TOOL};
    cl_int status =
        build_plan(&build, &(struct build_request){cache, recipe, .devices = ONE_DEVICE(device)});
    const char *fault = opencl_error_name(status);
    if (status == CL_SUCCESS) {
        cl_program program = load_or_store(&build, context);
        const struct result *result = build.results.at[0];
        if (result->outcome != expected)
            fault = tool_printf(
                "%s: %s%s%s",
                expected == OUTCOME_HIT ? "the reload failed" : "the build was not stored",
                result->cause.text, result->outcome == OUTCOME_FAILED ? ": " : "",
                result->outcome == OUTCOME_FAILED ? buf_text(&result->product.log) : "");
        else
            fault = expected == OUTCOME_HIT ? launch(context, device, program) : NULL;
        if (expected == OUTCOME_HIT)
            step->reply.load_ns = build.load_ns;
        else
            step->entry.product.compile_ns = result->product.compile_ns;
        program_release(program);
    }
    build_free(&build);
    return fault;
}

void run_trial(struct step *step)
{
    struct cache cache;
    need_memory(cache_open(&cache, &(struct cache_request){.dir = step->request.cache,
                                                           .origin = "",
                                                           .ignore_settings = true}));
    const char *fault = build_once(step, &cache, OUTCOME_MISS);
    if (!fault)
        fault = build_once(step, &cache, OUTCOME_HIT);
    if (fault)
        fail(&step->reply.fault, FAULT_INVALID, "%s", fault);
    cache_close(&cache);
}

static void report_trial(const struct pool_step *step)
{
    const struct device *device = step->owner;
    const struct span message = buf_span(&step->message);
    struct step_reply reply = {0};
    struct entry_state entry = {0};
    if (step->accident.reason == REASON_NONE)
        message_read_reply(message, &reply, &entry);
    const char *name = tool_printf("%s %s", device->label, device->name);
    if (step->accident.reason == REASON_TIMEOUT)
        checkup_check(
            VERDICT_FAILED, "device",
            tool_printf("%s: building, reloading and running a kernel did not end within %s", name,
                        format_duration(TRIAL_SECONDS * NS_PER_SECOND)),
            "update or reinstall the driver; meanwhile choose other devices with -d");
    else if (step->accident.reason != REASON_NONE)
        checkup_check(
            VERDICT_FAILED, "device",
            tool_printf("%s: %s: %.*s", name, step->accident.text, SPAN_ARG(span_trim(message))),
            "update or reinstall the driver; meanwhile choose other devices with -d");
    else if (reply.fault.fault != FAULT_NONE)
        checkup_check(VERDICT_FAILED, "device", tool_printf("%s: %s", name, reply.fault.text),
                      "unset the driver's own variables, or update it; until then, programs for it "
                      "are built from source");
    else
        checkup_check(VERDICT_OK, "device",
                      tool_printf("%s: built in %s, reloaded in %s, ran correctly", name,
                                  format_duration(entry.product.compile_ns),
                                  format_duration(reply.load_ns)),
                      NULL);
    entry_state_free(&entry);
}

void check_devices(void)
{
    struct pool pool = {.size = 1, .timeout_ns = TRIAL_SECONDS * NS_PER_SECOND};
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            struct pool_step *step = tool_alloc(sizeof *step);
            step->owner = device;
            step->environment = environment_saved();
            const struct step_request request = {
                STEP_TRIAL, device->label,
                .cache = tool_printf("%s/%s", scratch_folder(), device->label)};
            message_write_request(&step->message, &request, &(struct entry_state){0});
            pool_submit(&pool, step);
        }
    }
    for (struct pool_step *step; (step = pool_wait(&pool));) {
        report_trial(step);
        buf_free(&step->message);
    }
}
