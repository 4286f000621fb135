#include "base/record.h"
#include "cli/output_files.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "commands/build_report.h"
#include "commands/commands.h"
#include "inspect/by_clang.h"
#include "inspect/compile_commands.h"
#include "inspect/preprocess.h"
#include "os/clock.h"

static void check_local_sizes(const struct build_command *command)
{
    VEC_EACH(device, command->batch.devices) {
        const struct target *target = device_target(*device);
        const uint64_t most = record_number(buf_span(&target->fields), "max-work-group-size");
        if (command->largest_group > most && target->vendor->binary.variants)
            die_usage("a local size of %s is too large for device %s, which allows %u",
                      plural(command->largest_group, "item", "items"), (*device)->label,
                      (unsigned)most);
    }
}

/* Where no code is wanted, clang takes the place of a device that is not there. */
static void find_cache_and_devices(struct build_command *command)
{
    const struct request *request = &command->request;
    const bool needs_no_code = command->checks_syntax || command->plain.form == EMIT_PREPROCESSED;
    device_choice *devices = tool_alloc(sizeof *devices);
    /* Package builders have no home to write to, and a file of output needs none. */
    struct cause cause;
    if ((command->output.output.path || command->plain.form || command->checks_syntax ||
         command->shows_resources || command->limits_spills) &&
        !command->output.source_only && !cache_can_store(tool_cache(), &cause))
        tool_use_scratch_cache();
    if (command->output.source_only ||
        (needs_no_code && request->devices.count + request->targets.count == 0 && !any_device()))
        TOOL_PUSH(devices, clang_device());
    else
        *devices = request_devices(request);
    command->batch.devices = devices;
    check_local_sizes(command);
}

static device_choice distinct_targets(const device_choice *devices)
{
    device_choice distinct = {0};
    VEC_EACH(device, devices) {
        bool is_new = true;
        VEC_EACH(known, &distinct)
            is_new &= !digest_equal(device_target(*known)->digest, device_target(*device)->digest);
        if (is_new)
            TOOL_PUSH(&distinct, *device);
    }
    return distinct;
}

/* A pack of sources may be meant for a vendor's built-ins, or for macros that are given when it is
 * loaded. So what clang finds in it is only a warning. */
static void judge_by_clang(struct build_report *report, const struct planned_file *file,
                           bool is_sound)
{
    const bool is_packed = report->command->output.source_only;
    if (is_sound)
        return;
    complain(is_packed ? "warning: clang finds errors in %s, which is packed all the same"
                       : "%s: clang finds errors",
             planned_file_label(file));
    if (!is_packed)
        build_report_worsen(report, EXIT_FAILED);
}

static void give_to_clang(struct build_report *report, const char *path,
                          const struct request *request, const struct device *device)
{
    struct build_command *command = report->command;
    struct planned_file file;
    struct collection collection = {0};
    struct buf text = {0};
    struct error error;
    if (!plan_file(&file, path, request, &(device_choice){&device, 1, 1}, NULL, &error)) {
        build_report_unreadable(report, file.path, &error);
    } else if (build_is_hopeless(file.builds.at[0]) ||
               (command->plain.form && file.builds.at[0]->plan->is_module)) {
        complain("%s: %s", file.path,
                 file.builds.at[0]->plan->is_module ? "SPIR-V cannot be preprocessed"
                                                    : file.builds.at[0]->uncached.text);
        build_report_worsen(report, EXIT_FAILED);
    } else {
        const struct plan *plan = file.builds.at[0]->plan;
        const bool is_sound = command->plain.form ? preprocess(plan, device, &collection, &text)
                                                  : clang_check(plan, &collection);
        build_report_diagnostics(report, &collection);
        judge_by_clang(report, &file, is_sound);
        if (is_sound && command->plain.form)
            plain_files_add(&command->plain,
                            (struct output_name){file.path, request->variant, device->name}, &text);
    }
    buf_free(&text);
    planned_file_free(&file);
}

static void give_all_to_clang(struct build_report *report, const device_choice *devices)
{
    const struct build_command *command = report->command;
    if (!clang_is_installed())
        die(EXIT_ENVIRONMENT, "%s needs clang, which is not in PATH (Debian: clang)",
            command->plain.form ? "-E" : "-fsyntax-only without a device");
    for (size_t i = 0; i < command->file_count; i++)
        VEC_EACH(request, &command->batch.requests)
            VEC_EACH(device, devices)
                /* A pipe has given its text to the pack already. */
                if (!command->output.source_only || file_kind(command->files[i]) != FILE_OTHER)
                    give_to_clang(report, command->files[i], request, *device);
}

static void pack_sources(struct build_report *report)
{
    struct build_command *command = report->command;
    const size_t together = command->request.link ? command->file_count : 1;
    for (size_t i = 0; i < command->file_count; i += together)
        VEC_EACH(request, &command->batch.requests)
            if (!build_output_add_source(&command->output, command->files + i, together, request))
                build_report_worsen(report, EXIT_FAILED);
    if (report->status == EXIT_DONE && clang_is_installed())
        give_all_to_clang(report, command->batch.devices);
}

static enum exit_status run(int argc, char **argv)
{
    struct build_command command = {0};
    build_command_parse(&command, argc, argv);
    const uint64_t start_ns = clock_ns();
    find_cache_and_devices(&command);
    if (command.from.places.count)
        return build_from(&command.from, &command.batch, &command.output.output);

    const struct device *first = command.batch.devices->at[0];
    const device_choice targets = distinct_targets(command.batch.devices);
    const size_t programs =
        command.request.link && command.plain.form != EMIT_PREPROCESSED ? 1 : command.file_count;
    command.plain.are_several = programs * command.batch.requests.count * targets.count > 1;
    for (size_t i = 0; i < command.file_count; i++)
        input_note(command.files[i]);
    plain_files_check(&command.plain);
    if (command.compile_commands)
        compile_commands_write(command.compile_commands, command.files, command.file_count,
                               command.batch.requests.at, first);

    struct build_report report = build_report_begin(&command, start_ns);
    command.batch.finished = build_report_file;
    command.batch.data = &report;
    if (command.output.source_only)
        pack_sources(&report);
    else if (command.plain.form == EMIT_PREPROCESSED || first == clang_device())
        give_all_to_clang(&report, &targets);
    else
        batch_run(&command.batch, command.files, command.file_count);
    return build_report_end(&report);
}

const struct command command_build = {"build", "compile files, and look inside them", build_help,
                                      run};
