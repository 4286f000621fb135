#include "base/record.h"
#include "base/words.h"
#include "cli/output_files.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "commands/build_options.h"
#include "commands/commands.h"
#include "diagnostics/collect.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "inspect/by_clang.h"
#include "inspect/compile_commands.h"
#include "inspect/resources.h"
#include "os/clock.h"
#include "project/grid.h"
#include "runner/report.h"

/* ---- What it prints and writes ----
 *
 * What `clcc build` prints and writes, as its files come in and at its end. */

struct build_report {
    struct build_command *command;
    uint64_t start_ns;
    enum exit_status status;
    struct reporter reporter;
    bool blamed_remote;
    bool lacks_output; /* a device could not give the form that was asked for */
    struct repeats repeats;
    resource_table resources;
    json_t *diagnostics;
    json_t *runs; /* of a project's applications */
};

static struct build_report build_report_begin(struct build_command *command, uint64_t start_ns)
{
    return (struct build_report){
        command, start_ns,
        .reporter = {columns_of_files, label_width(command->batch.devices),
                     .quiet = command->quiet || command->output.source_only},
        .diagnostics = tool.json ? json_array() : NULL};
}

static void build_report_worsen(struct build_report *report, enum exit_status status)
{
    if (status > report->status)
        report->status = status;
}

/* Says what went wrong, if anything did. */
static void judge(struct build_report *report, const char *path, const struct result *result)
{
    const enum reason reason = result->cause.reason;
    const char *where = tool_printf("%s on %s", path, result->target->device_name);
    if (reason_blames_remote(reason) &&
        (!report->blamed_remote || reason == REASON_REMOTE_REFUSED)) {
        complain("warning: %s: %s", where, result->cause.text);
        report->blamed_remote |= reason != REASON_REMOTE_REFUSED;
    }
    struct cursor cursor = {.rest = buf_span(&result->product.kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const text_list obstacles = launch_obstacles(kernel, result->target);
        VEC_EACH(obstacle, &obstacles)
            complain("warning: %s: %s", where, *obstacle);
    }
    if (result->outcome == OUTCOME_FAILED) {
        complain("%s: %s%s", where, reason == REASON_BUILD_ERROR ? "the build failed: " : "",
                 result->cause.text);
        build_report_worsen(report, scratch_blame() || reason == REASON_NO_COMPILER
                                        ? EXIT_ENVIRONMENT
                                        : EXIT_FAILED);
    } else if (result->outcome == OUTCOME_UNCACHED) {
        complain("%s: not cached: %s", where, result->cause.text);
        if (*result->target->aim)
            build_report_worsen(report, EXIT_FAILED);
        if (reason == REASON_CANNOT_STORE || reason == REASON_NO_BINARY || reason == REASON_MEMORY)
            build_report_worsen(report, EXIT_ENVIRONMENT);
    } else if (result->outcome == OUTCOME_MISS && result->target->vendor->binary.variants &&
               result->product.kernels.size &&
               !words_cover(buf_span(&result->product.local_sizes),
                            span_of(report->command->batch.local_sizes))) {
        complain("warning: %s: the driver did not make code for every local size", where);
    }
}

static void report_result(struct build_report *report, const struct planned_file *file,
                          enum stage stage, const struct result *result)
{
    static const enum task_outcome outcomes[] = {[OUTCOME_HIT] = TASK_CACHED,
                                                 [OUTCOME_MISS] = TASK_COMPILED,
                                                 [OUTCOME_UNCACHED] = TASK_UNCACHED,
                                                 [OUTCOME_FAILED] = TASK_FAILED};
    const struct product *product = &result->product;
    const struct report_row row = {
        outcomes[result->outcome],
        result->entry_key,
        planned_file_label(file),
        file->path,
        file->request->variant ? file->request->variant : "",
        .step = stage_name(stage),
        .device = result->target->device_name,
        .device_ids = target_labels(report->command->batch.devices, result->target),
        .reason = reason_name(result->cause.reason),
        .detail = result->cause.text,
        .product = product,
        .elapsed_ns =
            result->outcome == OUTCOME_HIT ? 0 : product->compile_ns + product->finish_ns};
    judge(report, row.name, result);
    report_row(&report->reporter, &row);
}

static void build_report_unreadable(struct build_report *report, const char *path,
                                    const struct error *error)
{
    complain("%s", error->text);
    build_report_worsen(report, EXIT_FAILED);
    report_row(&report->reporter,
               &(struct report_row){TASK_FAILED, .file = path, .reason = "unreadable",
                                    .detail = error->text});
}

/* Prints those that it has not printed before. */
static void build_report_diagnostics(struct build_report *report, struct collection *collection)
{
    if (tool.json)
        export_json(report->diagnostics, collection);
    repeats_drop(&report->repeats, collection);
    render_diagnostics(stderr, collection, report->command->verbose);
}

static void look_inside(struct build_report *report, const struct planned_file *file,
                        const struct build *build, const struct result *result)
{
    struct build_command *command = report->command;
    const struct request *request = file->request;
    const bool measures = command->shows_resources || command->limits_spills;
    struct sections sections = {0};
    struct buf content = {0};
    if ((!measures && !command->plain.form) || result->outcome == OUTCOME_FAILED ||
        build->plan->recipe.stage == STAGE_COMPILE)
        return;
    if (result->outcome == OUTCOME_UNCACHED || !catalog_read_entry(result->entry_key, &sections)) {
        complain("%s on %s has no entry to look into", planned_file_label(file),
                 result->target->device_name);
        build_report_worsen(report, EXIT_FAILED);
        return;
    }
    const struct entry_content entry = sections_content(&sections, result->entry_key);
    if (measures)
        resources_add(&report->resources, &entry,
                      (struct program_label){file->path, request->variant, request->variant_index});
    if (command->plain.form &&
        emit(command->plain.form, &entry, planned_file_label(file), &content))
        plain_files_add(&command->plain,
                        (struct output_name){build->plan->recipe.unit_count
                                                 ? build->plan->recipe.units->file
                                                 : file->path,
                                             request->variant, result->target->device_name},
                        &content);
    else if (command->plain.form)
        report->lacks_output = true;
    buf_free(&content);
    sections_free(&sections);
}

/* A batch's `finished`, whose data is the report. */
static void build_report_file(const struct planned_file *file, const struct error *error,
                              void *data)
{
    struct build_report *report = data;
    struct build_output *output = &report->command->output;
    struct collection collection = {.variant = file->request->variant};
    if (error)
        build_report_unreadable(report, file->path, error);
    VEC_EACH(build, &file->builds) {
        VEC_EACH(result, &(*build)->results) {
            const struct build_log log = build_log_of(*build, *result);
            collect_log(&collection, &log);
        }
    }
    build_report_diagnostics(report, &collection);
    VEC_EACH(build, &file->builds) {
        VEC_EACH(result, &(*build)->results) {
            report_result(report, file, (*build)->plan->recipe.stage, *result);
            look_inside(report, file, *build, *result);
        }
        if (build_is_hopeless(*build)) {
            complain("%s was not compiled", file->path);
            build_report_worsen(report, EXIT_FAILED);
        }
    }
    if (!error && output->output.path && !build_output_add(output, file))
        build_report_worsen(report, EXIT_FAILED);
}

static void write_plain_files(struct build_report *report, json_t *document)
{
    struct build_command *command = report->command;
    /* Devices that nobody has named need not all have the form. */
    if (report->lacks_output && (command->plain.all.count == 0 || command->request.devices.count ||
                                 command->request.targets.count))
        build_report_worsen(report, EXIT_FAILED);
    const text_list paths = plain_files_write(&command->plain);
    json_t *array = document ? put_array(document, "outputs") : NULL;
    VEC_EACH(path, &paths) {
        if (array)
            append(array, json_span(span_of(*path)));
        else if (!command->quiet)
            printf("wrote %s\n", escaped(*path));
    }
}

/* Writes the outputs, and prints the totals. */
static enum exit_status build_report_end(struct build_report *report)
{
    struct build_command *command = report->command;
    json_t *document = tool.json ? json_object() : NULL;
    repeats_report(&report->repeats);
    if (!resources_choose(&report->resources, &command->kernels))
        build_report_worsen(report, EXIT_FAILED);
    if (command->shows_resources && document)
        put(document, "resources", resources_json(&report->resources));
    else if (command->shows_resources && report->resources.count)
        resources_print(&report->resources);
    if (command->limits_spills && !resources_check_spills(&report->resources, command->most_spills))
        build_report_worsen(report, EXIT_FAILED);
    if (command->plain.form)
        write_plain_files(report, document);
    if (command->output.output.path && report->status == EXIT_DONE)
        build_output_write(&command->output, document, command->quiet);
    if (document)
        put(document, "diagnostics", report->diagnostics);
    if (report->runs)
        put(document, "runs", report->runs);
    report_end(&report->reporter, document, report->start_ns);
    return report->status;
}

/* ---- The command ---- */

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

/* Package builders have no home to write to, and a file of output needs none. */
static void find_cache(const struct build_command *command)
{
    struct cause cause;
    if ((command->output.output.path || command->plain.form || command->checks_syntax ||
         command->shows_resources || command->limits_spills) &&
        !command->output.source_only && !cache_can_store(tool_cache(), &cause))
        tool_use_scratch_cache();
}

/* Where no code is wanted, clang takes the place of a device that is not there. */
static void find_devices(struct build_command *command)
{
    const struct request *request = &command->request;
    const bool needs_no_code = command->checks_syntax || command->plain.form == EMIT_PREPROCESSED;
    device_choice *devices = tool_alloc(sizeof *devices);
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
    struct collection collection = {.variant = request->variant};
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
        VEC_EACH(request, &command->requests)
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
        VEC_EACH(request, &command->requests)
            if (!build_output_add_source(&command->output, command->files + i, together, request))
                build_report_worsen(report, EXIT_FAILED);
    if (report->status == EXIT_DONE && clang_is_installed())
        give_all_to_clang(report, command->batch.devices);
}

static void run_batch(struct build_report *report)
{
    struct batch_options *batch = &report->command->batch;
    batch->finished = build_report_file;
    batch->data = report;
    batch_run(batch);
}

static void build_files(struct build_report *report)
{
    struct build_command *command = report->command;
    VEC_EACH(request, &command->requests)
        TOOL_PUSH(&command->batch.parts, (struct batch_part){request, command->batch.devices,
                                                             (const char *const *)command->files,
                                                             .count = command->file_count});
    run_batch(report);
}

/* As for `clcc run`, a build that the application does without is no failure. */
static void run_application(struct build_report *report, const struct grid *grid,
                            const struct lane *lane)
{
    struct build_command *command = report->command;
    struct output *output = &command->output.output;
    struct tally *tally = lane_run(grid, lane, &command->batch, NULL, NULL, NULL);
    if (output->path)
        tally_pack(tally, &output->packer);
    bool is_whole = tally_status(tally) == EXIT_DONE && tally->programs.count;
    VEC_EACH(program, &tally->programs)
        is_whole &= !(*program)->left_out || !output->path;
    if (tally->has_old_binaries)
        complain("%s: " OLD_BINARIES, lane->item->command);
    if (!is_whole || tally->has_old_binaries)
        build_report_worsen(report, EXIT_FAILED);
    if (tool.json)
        append(report->runs, tally_json(tally));
    if (!is_whole || !(tool.json || command->quiet))
        tally_print(tally, NULL);
}

static enum exit_status build_project(struct build_command *command, uint64_t start_ns)
{
    placed_texts chosen = {0};
    VEC_EACH(device, &command->request.devices)
        TOOL_PUSH(&chosen, (struct placed_text){.text = *device});
    VEC_EACH(target, &command->request.targets)
        TOOL_PUSH(&chosen,
                  (struct placed_text){.text = target->group ? target->group
                                                             : target->member.architecture->name});
    const struct project project = project_open(command->project, &chosen);
    const struct grid *grid = grid_make(&project, GRID_TO_BUILD);
    command->batch.parts = grid->parts;
    command->batch.devices = &grid->devices;
    check_local_sizes(command);
    struct build_report report = build_report_begin(command, start_ns);
    report.runs = tool.json ? json_array() : NULL;
    report.reporter.quiet |= grid->parts.count == 0;
    run_batch(&report);
    VEC_EACH(lane, &grid->lanes)
        if (lane->description)
            run_application(&report, grid, lane);
    return build_report_end(&report);
}

static enum exit_status run(int argc, char **argv)
{
    struct build_command command = {0};
    build_command_parse(&command, argc, argv);
    const uint64_t start_ns = clock_ns();
    find_cache(&command);
    if (command.file_count + command.from.places.count == 0)
        return build_project(&command, start_ns);
    find_devices(&command);
    if (command.from.places.count)
        return build_from(&command.from, &command.batch, &command.output.output);

    const struct device *first = command.batch.devices->at[0];
    const device_choice targets = distinct_targets(command.batch.devices);
    const size_t programs =
        command.request.link && command.plain.form != EMIT_PREPROCESSED ? 1 : command.file_count;
    command.plain.are_several = programs * command.requests.count * targets.count > 1;
    for (size_t i = 0; i < command.file_count; i++)
        input_note(command.files[i]);
    plain_files_check(&command.plain);
    if (command.compile_commands)
        compile_commands_write(command.compile_commands, command.files, command.file_count,
                               command.requests.at, first);

    struct build_report report = build_report_begin(&command, start_ns);
    if (command.output.source_only)
        pack_sources(&report);
    else if (command.plain.form == EMIT_PREPROCESSED || first == clang_device())
        give_all_to_clang(&report, &targets);
    else
        build_files(&report);
    if (command.checks_syntax && first == clang_device())
        complain("note: there is no device, so only clang has looked; a vendor's compiler may "
                 "differ (see 'clcc targets')");
    return build_report_end(&report);
}

const struct command command_build = {"build", "compile files, and look inside them", build_help,
                                      run};
