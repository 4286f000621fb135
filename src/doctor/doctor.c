#include "doctor/doctor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/registry.h"
#include "base/path.h"
#include "cli/environment.h"
#include "cli/json.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/build.h"
#include "jobs/spawn.h"
#include "machine/devices.h"
#include "machine/loader.h"
#include "opencl/program.h"
#include "opencl/variables.h"
#include "os/clock.h"
#include "os/self.h"
#include "os/tool/library.h"
#include "pack/contents.h"
#include "pool/pool.h"
#include "remote/remote.h"
#include "remote/state.h"

/* ---- Printing the findings ---- */

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILED,
};

static const char *const verdict_names[] = {"ok", "warning", "failed"};

static json_t *document, *checks; /* with --json */
static size_t counts[COUNT_OF(verdict_names)];

/* The cure may be NULL. */
static void checkup_check(enum verdict verdict, const char *subject, const char *finding,
                          const char *cure)
{
    counts[verdict]++;
    if (checks) {
        json_t *object = append_object(checks);
        put_text(object, "status", verdict_names[verdict]);
        put_text(object, "subject", subject);
        put_text(object, "finding", finding);
        put_text(object, "cure", cure);
        return;
    }
    printf("%-8s %-9s %s\n", verdict_names[verdict], subject, escaped(finding));
    if (cure)
        printf("%-8s %-9s %s\n", "", "cure:", escaped(cure));
    fflush(stdout); /* the next check may be slow */
}

void checkup_begin(void)
{
    document = tool.json ? json_object() : NULL;
    checks = document ? put_array(document, "checks") : NULL;
}

bool checkup_end(void)
{
    if (document)
        print_json(document);
    else
        printf("%s, %s\n", plural(counts[VERDICT_FAILED], "check failed", "checks failed"),
               plural(counts[VERDICT_WARNING], "warning", "warnings"));
    return counts[VERDICT_FAILED] == 0;
}

/* ---- The cache ---- */

static void check_settings(const struct settings *settings)
{
    VEC_EACH(problem, &settings->problems)
        checkup_check(VERDICT_FAILED, "settings", *problem,
                      "correct it; 'clcc config' lists the settings");
    if (settings->problems.count == 0)
        checkup_check(VERDICT_OK, "settings", "all are understood", NULL);
}

/* A real write: permissions are not all that can stand in the way. */
static bool try_storing(const char *dir, struct error *error)
{
    const char *path =
        tool_printf("%s/" STORE_FOLDER "/doctor-%s", dir, digest_hex(digest_unique()).text);
    return store_prepare(dir, error) &&
           file_publish(path, span_of("a trial\n"), PUBLISH_IF_ABSENT, error) &&
           store_remove(path, error);
}

static void check_folder(const struct cache *cache)
{
    const uint64_t limit = cache->settings.value[SETTING_MAX_SIZE].number;
    const enum reason reason = cache->no_writing.reason;
    struct error error;
    if (reason == REASON_DISABLED || reason == REASON_READ_ONLY)
        checkup_check(VERDICT_WARNING, "cache", cache->no_writing.text,
                      "unset it, unless that is meant");
    else if (!cache->dir)
        checkup_check(VERDICT_FAILED, "cache", cache->no_dir,
                      "set CLCC_DIR to a folder of your own");
    else if (!try_storing(cache->dir, &error))
        checkup_check(VERDICT_FAILED, "cache", error.text,
                      "make it writable, or set CLCC_DIR to a folder that is");
    else
        checkup_check(
            VERDICT_OK, "cache",
            tool_printf("%s can be written to, %s", cache->dir,
                        limit ? tool_printf("up to %s", format_size(limit)) : "without a limit"),
            NULL);
}

static void check_location(const struct location *location)
{
    struct error error;
    if (location_is_pack(location) && !pack_visit(location->path, NULL, NULL, &error))
        checkup_check(VERDICT_FAILED, "cache", error.text,
                      "replace the pack, or take it off CLCC_PATH");
    else if (location_is_pack(location) ||
             file_allows(path_join(&tool.arena, location->path, span_of(STORE_FOLDER)),
                         MAY_READ | MAY_RUN))
        checkup_check(VERDICT_OK, "cache",
                      tool_printf("%s, on CLCC_PATH, can be read", location->path), NULL);
    else
        checkup_check(
            VERDICT_WARNING, "cache",
            tool_printf("%s, on CLCC_PATH, is no readable cache: %s", location->path,
                        strerror(errno)),
            "fill it with 'clcc build --cache-dir', open it with chmod, or take it off CLCC_PATH");
}

static void check_worker(const struct cache *cache)
{
    const struct setting_value *named = &cache->settings.value[SETTING_TOOL];
    struct cache as_an_application = *cache;
    as_an_application.own_tool = NULL;
    if (*named->text && !spawn_find_tool(&tool.arena, &as_an_application))
        checkup_check(VERDICT_WARNING, "worker",
                      spawn_explain_failure(&tool.arena, &as_an_application),
                      "unset it; until then, applications wait for slow binaries themselves");
}

void check_cache(void)
{
    const struct cache *cache = tool_cache_quietly();
    check_settings(&cache->settings);
    check_folder(cache);
    VEC_EACH(location, &cache->locations)
        if (location->path != cache->dir)
            check_location(location);
    check_worker(cache);
}

/* ---- The drivers ---- */

#define INSTALL_A_DRIVER                                                                           \
    "install your device's OpenCL driver, or PoCL for the CPU (Debian: pocl-opencl-icd)"

static void check_loader(void)
{
    const char *path = loader_path();
    struct error error;
    const enum way_in way = loader_way_in(path);
    const char *other = way == WAY_NONE ? find_loader_with_layers(&error) : NULL;
    if (way == WAY_AS_LAYER)
        checkup_check(VERDICT_OK, "loader", tool_printf("%s supports layers", path), NULL);
    else if (way == WAY_AS_DRIVER)
        checkup_check(VERDICT_OK, "loader",
                      tool_printf("%s has no layers, and loads clcc's as a driver", path), NULL);
    else if (other)
        checkup_check(
            VERDICT_OK, "loader",
            tool_printf("%s does not support layers; 'clcc run' will use %s", path, other), NULL);
    else
        checkup_check(VERDICT_WARNING, "loader",
                      tool_printf("%s does not support layers, so 'clcc run' caches nothing", path),
                      error.text);

    const char *layer = find_library(LAYER_NAME);
    if (layer && library_open(layer, BIND_NOW, &error))
        checkup_check(VERDICT_OK, "layer", tool_printf("%s loads", layer), NULL);
    else
        checkup_check(VERDICT_FAILED, "layer",
                      layer ? error.text : "libclcc-layer.so was not found", "reinstall clcc");
}

/* Loaders pass over a driver that does not load, and say nothing. */
static void check_icd_file(const char *path)
{
    struct buf content = {0};
    struct error error;
    const bool readable = file_read(path, 4096, &content, &error);
    const char *library = arena_copy(&tool.arena, span_trim(buf_span(&content)));
    buf_free(&content);
    if (!readable || !*library)
        checkup_check(VERDICT_FAILED, "driver",
                      readable ? tool_printf("%s is empty", path) : error.text,
                      "reinstall that driver, or delete the file");
    else if (!library_open(library, BIND_WHEN_USED, &error))
        checkup_check(VERDICT_FAILED, "driver",
                      tool_printf("%s names a library that does not load: %s", path, error.text),
                      "reinstall that driver, or delete the file");
}

/* An image may list drivers for hardware that this machine lacks. */
static void check_listed_drivers(void)
{
    struct span list = span_of(environment_get(environment_saved(), DRIVERS_VARIABLE));
    struct error error;
    for (struct span item; span_split(&list, ':', &item);)
        if (item.size && !library_open(arena_copy(&tool.arena, item), BIND_WHEN_USED, &error))
            checkup_check(
                VERDICT_WARNING, "driver",
                tool_printf(DRIVERS_VARIABLE " names a library that does not load: %s", error.text),
                "install that driver, or take it out of the variable");
}

static const char *cure_for_no_platform(const char *chosen, bool has_files)
{
    if (!chosen)
        return INSTALL_A_DRIVER;
    /* CUDA's loader joins the folder and a file's name as they are. */
    if (has_files && !span_ends(span_of(chosen), "/") &&
        loader_way_in(loader_path()) == WAY_AS_DRIVER)
        return "end " VENDORS_VARIABLE " with a slash, which this loader needs";
    return "unset " VENDORS_VARIABLE ", or " INSTALL_A_DRIVER;
}

static void check_icd_files(void)
{
    const char *chosen = settings_variable(VENDORS_VARIABLE);
    const char *folder = chosen ? chosen : settings_variable("OPENCL_VENDOR_PATH");
    if (chosen && file_kind(chosen) != FILE_FOLDER && all_platforms()->count)
        return; /* ocl-icd also takes a file's or a library's name there */
    folder = folder ? folder : VENDORS_FOLDER;

    name_list files = {0};
    size_t found = 0;
    folder_list(folder, &tool.arena, &files);
    name_list_sort(&files);
    VEC_EACH(file, &files) {
        if (span_ends(span_of(*file), ".icd")) {
            check_icd_file(path_join(&tool.arena, folder, span_of(*file)));
            found++;
        }
    }
    if (all_platforms()->count == 0)
        checkup_check(VERDICT_FAILED, "driver",
                      found ? "no driver offers a platform"
                            : tool_printf("no ICD is installed: %s has no .icd file", folder),
                      cure_for_no_platform(chosen, found > 0));
}

static struct diagnosis diagnose(const struct platform *platform)
{
    struct diagnosis diagnosis;
    for (const struct backend *const *backend = all_backends; *backend; backend++)
        if ((*backend)->diagnose && (*backend)->diagnose(platform, &diagnosis))
            return diagnosis;
    return (struct diagnosis){
        "",
        "if this machine has such hardware, check its kernel driver and your access "
        "to it (groups video and render)",
        false};
}

static void check_platform(const struct platform *platform, bool others_have_devices)
{
    if (platform->devices.count) {
        checkup_check(VERDICT_OK, "driver",
                      tool_printf("%s has %s", platform->name,
                                  plural(platform->devices.count, "device", "devices")),
                      NULL);
        return;
    }
    const struct diagnosis diagnosis = diagnose(platform);
    checkup_check(others_have_devices && !diagnosis.is_fatal ? VERDICT_WARNING : VERDICT_FAILED,
                  "driver", tool_printf("%s has no device%s", platform->name, diagnosis.finding),
                  diagnosis.cure);
}

void check_drivers(void)
{
    if (loader_lacking()) {
        checkup_check(VERDICT_FAILED, "loader", loader_lacking(),
                      INSTALL_A_LOADER "; 'clcc check' and --target work without");
        return;
    }
    check_loader();
    if (loader_way_in(loader_path()) == WAY_AS_DRIVER)
        check_listed_drivers();
    check_icd_files();
    bool any = false;
    VEC_EACH(platform, all_platforms())
        any |= platform->devices.count > 0;
    VEC_EACH(platform, all_platforms())
        check_platform(platform, any);
}

/* ---- The remote ---- */

static void warn(const char *finding, const char *cure)
{
    checkup_check(VERDICT_WARNING, "remote", finding, cure);
}

static void report(const struct remote_report *report, void *data)
{
    const struct settings *settings = &tool_cache_quietly()->settings;
    const uint64_t *start_ns = data;
    const char *shown = setting_shown(settings, &tool.arena, SETTING_REMOTE);
    const bool needs_signatures =
        *settings->value[SETTING_TRUSTED_KEYS].text || *settings->value[SETTING_SIGNING_KEY].text;
    if (report->outcome == REMOTE_ABSENT)
        checkup_check(
            VERDICT_OK, "remote",
            tool_printf("%s answers in %s; its entries %s", shown,
                        format_duration(clock_ns() - *start_ns),
                        needs_signatures ? "must be signed" : "are trusted without a signature"),
            NULL);
    else if (report->outcome == REMOTE_FAILED)
        checkup_check(VERDICT_FAILED, "remote", report->detail,
                      "correct the server or the settings ('clcc config'); until then, misses are "
                      "compiled here");
    else
        checkup_check(VERDICT_FAILED, "remote",
                      tool_printf("%s has content for a key that no build has", shown),
                      "see that it answers 404 for a missing file, and not with a page of its own");
}

void check_remote(void)
{
    const struct cache *cache = tool_cache_quietly();
    struct remote_state before;
    struct remote_state after;
    struct cause cause;
    if (!remote_is_set(cache))
        return;
    const bool had_trouble = remote_last_trouble(cache, &before);
    if (!cache_can_store(cache, &cause))
        warn("it is never asked, since what it sends could not be stored",
             "set CLCC_DIR to a folder that can be written to");

    uint64_t start_ns = clock_ns();
    remote_fetch(&(struct remote_batch){&(struct digest){{0}}, 1, .dry_run = true, .report = report,
                                        .data = &start_ns});
    remote_review(warn);
    if (had_trouble && remote_last_trouble(cache, &after) && after.time_ns == before.time_ns)
        warn(tool_printf("%s: %s", format_ago(before.time_ns), before.text),
             "if that is past, 'clcc stats --zero' forgets it");
}

/* ---- The layer ----
 *
 * Whether an application that is started in this environment gets the layer. */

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

/* ---- The devices ----
 *
 * The whole round on each device: build, store, load, run. It uses a cache of its own. */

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
