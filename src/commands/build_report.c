#include "commands/build_report.h"

#include "base/words.h"
#include "cli/print.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "os/clock.h"

struct build_report build_report_begin(struct build_command *command, uint64_t start_ns)
{
    return (struct build_report){
        command, start_ns,
        .reporter = {columns_of_files, label_width(command->batch.devices),
                     .quiet = command->quiet || command->output.source_only},
        .diagnostics = tool.json ? json_array() : NULL};
}

void build_report_worsen(struct build_report *report, enum exit_status status)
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
    resources_check_launch(buf_span(&result->product.kernels), result->target, where);
    if (result->outcome == OUTCOME_FAILED) {
        complain("%s: %s%s", where, reason == REASON_BUILD_ERROR ? "the build failed: " : "",
                 result->cause.text);
        build_report_worsen(report, EXIT_FAILED);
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

void build_report_unreadable(struct build_report *report, const char *path,
                             const struct error *error)
{
    complain("%s", error->text);
    build_report_worsen(report, EXIT_FAILED);
    report_row(&report->reporter,
               &(struct report_row){TASK_FAILED, .file = path, .reason = "unreadable",
                                    .detail = error->text});
}

void build_report_diagnostics(struct build_report *report, struct collection *collection)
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

void build_report_file(const struct planned_file *file, const struct error *error, void *data)
{
    struct build_report *report = data;
    struct build_output *output = &report->command->output;
    struct collection collection = {0};
    if (error)
        build_report_unreadable(report, file->path, error);
    VEC_EACH(build, &file->builds)
        VEC_EACH(result, &(*build)->results)
            collect_log(&collection,
                        &(struct build_log){
                            (*build)->plan, (*result)->target, buf_span(&(*result)->product.log),
                            buf_span(&(*result)->product.output),
                            (*result)->outcome == OUTCOME_HIT ? &(*result)->key : NULL});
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

enum exit_status build_report_end(struct build_report *report)
{
    struct build_command *command = report->command;
    json_t *document = tool.json ? json_object() : NULL;
    repeats_report(&report->repeats);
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
    report_end(&report->reporter, document, report->start_ns);
    return report->status;
}
