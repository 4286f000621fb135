#include "stand_in/host.h"

#include <errno.h>

#include "base/record.h"
#include "build/batch.h"
#include "cli/environment.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "flow/link.h"
#include "machine/loader.h"
#include "opencl/variables.h"
#include "os/tool/files.h"
#include "stand_in/protocol.h"
#include "stand_in/real_build.h"
#include "target/identity.h"

/* ---- Choosing ---- */

void stand_ins_take(stand_in_list *list, const char *names)
{
    struct span rest = span_of(names);
    if (span_trim(rest).size == 0)
        die_usage("--target needs a name (see 'clcc targets'), or a description's file");
    /* A file's name may have commas too. */
    for (struct span piece; span_split(&rest, file_exists(names) ? '\0' : ',', &piece);) {
        const struct description *description =
            description_named(arena_copy(&tool.arena, span_trim(piece)));
        bool is_new = true;
        VEC_EACH(known, list)
            is_new &= known->tally.description != description;
        if (is_new)
            TOOL_PUSH(list, (struct stand_in_target){.tally.description = description});
    }
}

static const char *find_compiler(struct stand_in_target *target)
{
    const char *architecture = target->tally.description->architecture;
    struct possible_target possible = {.member = family_find(architecture)};
    if (!possible.member.family)
        return *architecture ? "clcc does not know that architecture"
                             : "only its own driver compiles for it";
    targets_examine(&(possible_targets){&possible, 1, 1});
    target->device = possible.device ? possible.device : target->device;
    return possible.device ? NULL : target_obstacle(&possible);
}

void stand_ins_examine(stand_in_list *list)
{
    VEC_EACH(target, list) {
        struct tally *tally = &target->tally;
        target->device = description_device(tally->description);
        tally->described = device_target(target->device);
        tally->no_compiler = find_compiler(target);
        if (tally->no_compiler)
            complain("note: the programs for %s will only be recorded: %s",
                     description_label(tally->description), tally->no_compiler);
    }
}

const struct device *stand_in_real_device(const char *value)
{
    const struct device *chosen = NULL;
    if (value)
        return choose_devices(&(text_list){&value, 1, 1}).at[0];
    need_loader("");
    VEC_EACH(platform, all_platforms()) {
        VEC_EACH(device, &platform->devices) {
            const struct target *target = device_target(device);
            if (target->compiles_for_cpu && backend_for(target->vendor->name)->runs_for_stand_ins)
                return device;
            chosen = !chosen && target->compiles_for_cpu ? device : chosen;
        }
    }
    if (!chosen)
        die(EXIT_ENVIRONMENT, "there is no CPU device to run the kernels on: install PoCL (Debian: "
                              "pocl-opencl-icd), or choose another device with -d");
    return chosen;
}

/* ---- The command's surroundings ---- */

static const char *make_folder(const char *parent, const char *name)
{
    const char *path = tool_printf("%s/%s", parent, name);
    struct error error;
    if (!folder_create(path, 0700, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    return path;
}

static void make_file(const char *folder, const char *name, struct span bytes)
{
    struct error error;
    if (!file_publish(tool_printf("%s/%s", folder, name), bytes, PUBLISH_REPLACE, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
}

static void write_setup(const char *folder, const struct description *description,
                        const struct device *real)
{
    struct buf setup = {0};
    cl_platform_id platform = query_device_platform(real->id);
    record_add(&setup, "answers", description->answers);
    record_add_text(&setup, "driver", identity_driver_path(&tool.arena, platform));
    record_add_text(&setup, "vendor", device_target(real)->vendor->name);
    record_add_text(&setup, "platform", real->platform_name);
    record_add_number(&setup, "device", real->index);
    make_file(folder, STAND_IN_SETUP, tool_keep(&setup));
}

static void add_to_list(struct buf *variables, const char *name, const char *item)
{
    const char *list = environment_get(environment_saved(), name);
    environment_add(variables, name, environment_list_with(list, item));
}

/* LD_PRELOAD cannot name a path with a space, and a program with ASan would refuse any library that
 * comes before its runtime. */
static void preload_home_library(struct buf *variables)
{
    const char *library = need_library("libclcc-home.so");
    if (span_has_any(span_of(library), ": ")) {
        complain("warning: an application that ignores HOME will find yours, since %s cannot be "
                 "preloaded from there",
                 library);
        return;
    }
    add_to_list(variables, "LD_PRELOAD", library);
    add_to_list(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* What an application keeps there would have a real GPU's name. It must still find the display and
 * the user's Python packages. */
static void add_scratch_home(struct buf *variables, const char *folder)
{
    static const char *const moved[][2] = {{"HOME", "home"},
                                           {"XDG_CACHE_HOME", "home/.cache"},
                                           {"XDG_CONFIG_HOME", "home/.config"},
                                           {"XDG_DATA_HOME", "home/.local/share"},
                                           {"XDG_STATE_HOME", "home/.local/state"}};
    static const char *const kept[][2] = {{"XAUTHORITY", ".Xauthority"},
                                          {"PYTHONUSERBASE", ".local"}};
    const char *home = environment_get(environment_saved(), "HOME");
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        environment_add(variables, moved[i][0], make_folder(folder, moved[i][1]));
    preload_home_library(variables);
    for (size_t i = 0; home && i < COUNT_OF(kept); i++) {
        const char *path = tool_printf("%s/%s", home, kept[i][1]);
        if (!environment_get(environment_saved(), kept[i][0]) && file_exists(path))
            environment_add(variables, kept[i][0], path);
    }
}

static struct span command_environment(const char *folder, bool keeps_home)
{
    struct buf variables = {0};
    const char *vendors = make_folder(folder, "vendors");
    make_file(vendors, "clcc.icd", span_of(tool_printf("%s\n", need_library(STAND_IN_LIBRARY))));
    environment_add(&variables, STAND_IN_VARIABLE, folder);
    /* Some loaders want the slash. */
    environment_add(&variables, VENDORS_VARIABLE, tool_printf("%s/", vendors));
    environment_add(&variables, DRIVERS_VARIABLE, "");
    environment_add(&variables, DRIVERS_COPY_VARIABLE, "");
    environment_add(&variables, "OCL_ICD_DEFAULT_PLATFORM", "0");
    /* The library, the layer or the tool in the command would take the stand-in for a real device.
     */
    environment_add(&variables, setting_variable(SETTING_DISABLE), "1");
    if (!environment_get(environment_saved(), OTHER_CACHE_VARIABLE))
        environment_add(&variables, OTHER_CACHE_VARIABLE, "1");
    if (!keeps_home)
        add_scratch_home(&variables, folder);
    return environment_merge(environment_saved(), &variables);
}

/* ---- Answering ---- */

struct host {
    const struct host_options *options;
    struct stand_in_target *target;
    const char *folder;
    const char *directory; /* the tool's own */
    int listener;
    struct process command;
    struct request request;
};

/* A question that waits for its build. */
struct caller {
    int socket;
    struct buf reply; /* as far as it is known before the build */
};

static void hang_up(int socket, struct span reply)
{
    socket_send(socket, reply);
    file_close(socket);
}

/* A batch's `finished`. */
static void reply_with_build(const struct planned_file *file, const struct error *error, void *data)
{
    const struct host *host = data;
    struct tally *tally = &host->target->tally;
    struct caller *caller = file->owner;
    struct buf *reply = &caller->reply;
    const struct build *build = file->builds.at[0];
    struct result *result = build->results.at[0];
    (void)error;
    if (build_is_hopeless(build))
        result_failed(result, CL_SUCCESS, build->uncached);
    const bool has_failed = result->outcome == OUTCOME_FAILED;
    const cl_int status = result->error ? result->error : stage_failure(build->plan->recipe.stage);
    if (has_failed && result->product.log.size == 0)
        buf_printf(&result->product.log, "%serror: %s\n", buf_text(&result->product.output),
                   result->cause.text);
    record_add_number(reply, "error", has_failed ? (uint64_t)-status : 0);
    record_add(reply, "log", buf_span(&result->product.log));
    record_add_text(reply, "key", digest_hex(result->entry_key).text);
    record_add(reply, "kernels", buf_span(&result->product.kernels));
    record_add_number(reply, "executable", build->plan->is_executable);
    record_add_number(reply, "unjudged", tally->no_compiler && !has_failed);
    need_memory(!reply->failed);
    if (tally_build(tally, build) && host->options->built)
        host->options->built(build, host->options->data);
    hang_up(caller->socket, buf_span(reply));
    buf_free(reply);
}

/* No real device has the target of such an entry. */
static cl_int record_only(const struct build *build, const struct driver_options *options,
                          struct product *product)
{
    (void)build, (void)options;
    buf_set(&product->binary, span_of(NO_CODE));
    return CL_SUCCESS;
}

static bool inputs_are_unchanged(const struct build *build, struct span question)
{
    struct cursor cursor = {.rest = question};
    struct span key;
    for (size_t i = 0; i < build->input_count; i++)
        if (!record_next_named(&cursor, "input", &key) ||
            !span_is(key, digest_hex(build->inputs[i].unit->results.at[0]->key).text))
            return false;
    return true;
}

/* The application waits meanwhile, so its files are as it means them to be. Returns false if the
 * build has ended already. */
static bool plan_question(struct host *host, struct build *build, struct span question,
                          struct buf *reply)
{
    const struct tally *tally = &host->target->tally;
    struct recipe recipe = recipe_read(record_get(question, "recipe"), &tool.arena);
    recipe.stand_in = description_label(tally->description);
    if (!folder_enter(record_text(question, "directory")))
        folder_enter("/");
    need_memory(
        build_plan(build, &(struct build_request){tool_cache(), recipe,
                                                  .target = device_target(host->target->device)}) ==
        CL_SUCCESS);
    struct result *result = build->results.at[0];
    const bool is_sound = inputs_are_unchanged(build, question);
    real_build_write(reply, build, host->folder);
    if (!is_sound) {
        result_failed(
            result, CL_SUCCESS,
            cause_of(REASON_SOURCE_CHANGED,
                     "a stand-in cannot link an object whose headers have changed or gone "
                     "since it was compiled"));
    } else if (tally->no_compiler && !build_find(build, FIND_HERE)) {
        build_compile_offline(build, record_only);
        build_store(build, result, NULL);
    }
    if (!folder_enter(host->directory))
        die(EXIT_ENVIRONMENT, "cannot return to %s: %s", host->directory, strerror(errno));
    return is_sound && !tally->no_compiler;
}

/* It takes over the question, from which the recipe borrows. */
static void take_build(struct host *host, struct batch *batch, int socket, struct buf question)
{
    struct caller *caller = tool_alloc(sizeof *caller);
    struct build *build = tool_alloc(sizeof *build);
    struct planned_file file = {"the application's program", &host->request, question,
                                .owner = caller};
    caller->socket = socket;
    TOOL_PUSH(&file.builds, build);
    if (plan_question(host, build, buf_span(&question), &caller->reply)) {
        batch_add(batch, file);
        return;
    }
    reply_with_build(&file, NULL, host);
    planned_file_free(&file);
}

static void reply_with_binary(const struct tally *tally, int socket, struct span question)
{
    struct sections sections = {0};
    struct digest key = {0};
    const bool is_there = !tally->no_compiler && digest_parse(record_get(question, "key"), &key) &&
                          catalog_read_entry(key, &sections);
    hang_up(socket,
            is_there ? sections_content(&sections, key).section[SECTION_BINARY] : span_of(""));
    sections_free(&sections);
}

static void take_question(struct host *host, struct batch *batch, int socket)
{
    struct tally *tally = &host->target->tally;
    struct buf question = {0};
    uint64_t kind = 0;
    socket_receive_all(socket, &question);
    need_memory(!question.failed);
    /* The kind comes last, so a question that has been cut short has none. */
    const bool is_whole = parse_number(record_get(buf_span(&question), "kind"), &kind);
    if (is_whole && kind == KIND_BUILD) {
        take_build(host, batch, socket, question);
        return;
    }
    if (kind == KIND_VERDICT)
        tally_verdict(tally, buf_span(&question));
    else if (kind == KIND_TROUBLE)
        tally_trouble(tally, buf_span(&question));
    else if (kind == KIND_LAUNCH)
        tally->has_given_up = false;
    tally->has_old_binaries |= kind == KIND_OLD_BINARY;
    if (kind == KIND_BINARY)
        reply_with_binary(tally, socket, buf_span(&question));
    else
        file_close(socket);
    buf_free(&question);
}

/* A batch's `listen`. */
static bool take_questions(struct batch *batch, void *data)
{
    struct host *host = data;
    const bool has_ended = process_await(&host->command, 0);
    for (int socket; !has_ended && (socket = socket_accept(host->listener)) >= 0;)
        take_question(host, batch, socket);
    return !has_ended;
}

bool host_run(const struct host_options *options, struct stand_in_target *target)
{
    struct host host = {options, target, scratch_new_folder(),
                        .directory = path_current(&tool.arena)};
    write_setup(host.folder, target->tally.description, options->real_device);
    host.listener = socket_listen(host.folder, STAND_IN_SOCKET);
    if (host.listener < 0)
        die(EXIT_ENVIRONMENT, "cannot listen in %s: %s", host.folder, strerror(errno));
    signals_defer_stop();
    if (!command_start(&host.command, options->command,
                       environment_array(command_environment(host.folder, options->keeps_home)),
                       options->output))
        return false;

    batch_run(&(struct batch_options){.devices = &(device_choice){&target->device, 1, 1},
                                      .local_sizes = "",
                                      .force = options->force,
                                      .jobs = options->jobs,
                                      .timeout_ns = options->timeout_ns,
                                      .finished = reply_with_build,
                                      .listen = take_questions,
                                      .listener = &host.listener,
                                      .data = &host});
    file_close(host.listener);
    const bool was_killed = process_wait(&host.command) == PROCESS_KILLED;
    target->tally.end = (struct command_end){was_killed ? host.command.code : 0,
                                             was_killed ? 0 : host.command.code};
    tree_remove(host.folder);
    return true;
}
