#include "check/results.h"

#include "base/record.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "flow/describe.h"
#include "flow/link.h"

enum {
    LAST_LINES = 8 /* of what a command has printed before it failed */
};

/* ---- Rows ---- */

static void add_row(struct results *results, struct map *names, struct row row)
{
    const struct grid *grid = results->grid;
    struct row *kept = tool_alloc(sizeof *kept);
    const char *name = row.variant ? tool_printf("%s [%s]", row.name, row.variant) : row.name;
    row.name = name;
    for (unsigned number = 2; map_get(names, span_of(row.name)); number++)
        row.name = tool_printf("%s #%u", name, number);
    need_memory(map_put(names, &tool.arena, span_of(row.name), kept));
    row.cells = tool_alloc(grid->columns.count * sizeof *row.cells);
    for (size_t i = 0; i < grid->columns.count; i++)
        row.cells[i] = (struct cell){kept, .column = &grid->columns.at[i]};
    VEC_EACH(lane, &grid->lanes) {
        if (lane->item != row.item)
            continue;
        row.cells[lane->column].lane = lane;
        row.cells[lane->column].obstacle = lane->obstacle;
    }
    *kept = row;
    TOOL_PUSH(&results->rows, kept);
}

static const char *name_of_link(const struct project_item *item)
{
    const char *name = NULL;
    VEC_EACH(file, &item->files)
        name = name ? tool_printf("%s + %s", name, *file) : *file;
    return name;
}

/* The variants of a file follow each other. */
static void add_rows(struct results *results, struct map *names, const struct project_item *item)
{
    const request_list requests = matrix_expand(&item->request, &item->axes);
    if (item->command)
        add_row(results, names,
                (struct row){item, item->command,
                             .where = {.path = results->grid->project->file, item->line}});
    for (size_t i = 0; i < (item->request.link ? 1 : item->files.count); i++)
        VEC_EACH(request, &requests)
            add_row(results, names,
                    (struct row){item, item->request.link ? name_of_link(item) : item->files.at[i],
                                 request->variant, .where.path = item->files.at[i]});
}

static struct cell *cell_of(const struct results *results, const struct lane *lane, size_t file,
                            size_t variant)
{
    const struct project_item *item = lane->item;
    size_t variants = 1;
    VEC_EACH(axis, &item->axes)
        variants *= axis->values.count;
    const size_t row = results->first_rows[item - results->grid->project->items.at] +
                       (item->request.link ? 0 : file * variants) + variant;
    return &results->rows.at[row]->cells[lane->column];
}

/* ---- Findings ---- */

struct span finding_identity(const struct finding *finding)
{
    struct buf identity = {0};
    buf_printf(&identity, "%d %d ", finding->kind, finding->is_known);
    buf_add(&identity, diagnostic_identity(&finding->diagnostic));
    return tool_keep(&identity);
}

static struct finding *add_finding(struct cell *cell, enum finding_kind kind,
                                   struct diagnostic diagnostic)
{
    if (!diagnostic.where.path)
        diagnostic.where = cell->row->where;
    /* A link repeats what its units have said, and programs share their headers. */
    const struct span identity =
        finding_identity(&(struct finding){kind, .diagnostic = diagnostic});
    size_t *index = map_get(&cell->finding_indices, identity);
    if (!index) {
        index = tool_alloc(sizeof *index);
        *index = cell->findings.count;
        need_memory(map_put(&cell->finding_indices, &tool.arena, identity, index));
        TOOL_PUSH(&cell->findings, (struct finding){kind, .diagnostic = diagnostic});
    }
    return &cell->findings.at[*index];
}

struct finding *cell_add(struct cell *cell, enum finding_kind kind, struct position where,
                         const char *message)
{
    return add_finding(
        cell, kind,
        (struct diagnostic){kind == FINDING_WARNING ? SEVERITY_WARNING : SEVERITY_ERROR,
                            span_of(tool_printf("%s", message)), .where = where});
}

static void take_log(struct cell *cell, const struct build_log *log, const struct result *result)
{
    const bool has_failed = result->outcome == OUTCOME_FAILED;
    struct collection collection = {0};
    bool is_explained = false;
    collect_log(&collection, log);
    VEC_EACH(each, &collection.all) {
        const struct diagnostic *diagnostic = *each;
        const bool is_error = has_failed && diagnostic->severity == SEVERITY_ERROR;
        is_explained |= is_error;
        if (diagnostic->severity >= SEVERITY_WARNING)
            add_finding(cell, is_error ? FINDING_ERROR : FINDING_WARNING, *diagnostic);
        else if (has_failed)
            add_finding(cell, FINDING_REMARK, *diagnostic);
    }
    /* The time in that cause would differ from run to run. */
    if (has_failed && result->cause.reason == REASON_TIMEOUT)
        cell_add(cell, FINDING_ERROR, (struct position){0}, "the compiler timed out");
    else if (has_failed && (!is_explained || result->cause.reason != REASON_BUILD_ERROR))
        cell_add(cell, FINDING_ERROR, (struct position){0}, result->cause.text);
}

/* ---- Kernels ---- */

static struct position find_kernel(const struct build *build, struct build_log log,
                                   const char *name)
{
    struct position where = {0};
    log.hit = NULL;
    if (!build->plan->is_module && build->input_count == 0) {
        struct sources sources = sources_of_log(&log);
        where = sources_find_function(&sources, name);
    }
    for (size_t i = 0; !where.path && i < build->input_count && build->inputs[i].unit; i++) {
        log.plan = build->inputs[i].unit->plan;
        where = find_kernel(build->inputs[i].unit, log, name);
    }
    return where;
}

/* A figure that is not told is worse than none at all, but must not hide one that is. */
static bool is_worse(enum figure figure, uint64_t value, uint64_t other)
{
    if (figure == FIGURE_OCCUPANCY)
        return value < other;
    if (value == FIGURE_UNKNOWN || other == FIGURE_UNKNOWN)
        return value == FIGURE_UNKNOWN ? other == 0 : value > 0;
    return value > other;
}

static void keep_worst(struct measured_kernel *known, const struct measured_kernel *other)
{
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        if (is_worse(i, other->row.figures[i], known->row.figures[i]))
            known->row.figures[i] = other->row.figures[i];
    known->where = known->where.path ? known->where : other->where;
}

static void add_kernel(struct cell *cell, struct measured_kernel kernel)
{
    kernel.row.device = cell->column->name;
    VEC_EACH(known, &cell->kernels) {
        if (strcmp(known->row.kernel, kernel.row.kernel) == 0) {
            keep_worst(known, &kernel);
            return;
        }
    }
    TOOL_PUSH(&cell->kernels, kernel);
}

static resource_table measure(const struct cell *cell, const struct build *build,
                              const struct result *result)
{
    struct sections sections = {0};
    struct arena arena = {0};
    resource_table table = {0};
    const bool is_stored =
        outcome_is_cached(result->outcome) && catalog_read_entry(result->entry_key, &sections);
    const struct entry_content entry = is_stored ? sections_content(&sections, result->entry_key)
                                                 : describe_entry(build, result, &arena);
    need_memory(!arena.failed);
    resources_add(&table, &entry,
                  (struct program_label){cell->row->name, .variant = cell->row->variant});
    sections_free(&sections);
    arena_free(&arena);
    return table;
}

static void take_kernels(struct cell *cell, const struct build *build, const struct build_log *log,
                         const struct result *result)
{
    struct cursor cursor = {.rest = buf_span(&result->product.kernels)};
    if (cursor.rest.size == 0)
        return;
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const text_list reasons = launch_obstacles(kernel, result->target);
        VEC_EACH(reason, &reasons)
            cell_add(cell, FINDING_LAUNCH, find_kernel(build, *log, record_text(kernel, "name")),
                     *reason);
    }
    const resource_table table = measure(cell, build, result);
    VEC_EACH(row, &table) {
        const bool may_spill =
            row->figures[FIGURE_SPILLS] && row->figures[FIGURE_REGISTERS] != FIGURE_UNKNOWN;
        add_kernel(cell,
                   (struct measured_kernel){*row, may_spill ? find_kernel(build, *log, row->kernel)
                                                            : (struct position){0}});
    }
}

/* ---- Builds ---- */

static void take_build(struct cell *cell, const struct build *build)
{
    const struct result *result = build->results.at[0];
    const struct build_log log = build_log_of(build, result);
    TOOL_PUSH(&cell->keys, tool_printf("%s", digest_hex(result->entry_key).text));
    cell->hits += result->outcome == OUTCOME_HIT;
    if (build_is_hopeless(build)) {
        cell->obstacle = tool_printf("it was not compiled, since %s", build->uncached.text);
        return;
    }
    if (result->outcome == OUTCOME_FAILED && scratch_blame()) {
        cell->obstacle = "the temporary folder is full";
        return;
    }
    if (result->cause.reason == REASON_NO_COMPILER) {
        cell->obstacle = arena_copy(&tool.arena, span_trim(buf_span(&result->product.log)));
        return;
    }
    take_log(cell, &log, result);
    if (result->outcome == OUTCOME_FAILED)
        return;
    if (result->product.compile_ns > cell->compile_ns)
        cell->compile_ns = result->product.compile_ns;
    take_kernels(cell, build, &log, result);
}

/* A batch's `finished`. */
static void take_file(const struct planned_file *file, const struct error *error, void *results)
{
    struct cell *cell = cell_of(results, file->owner, file->index, file->request->variant_index);
    if (error)
        cell_add(cell, FINDING_ERROR, (struct position){0}, error->text);
    else
        take_build(cell, file->builds.at[0]);
}

/* ---- Commands ---- */

struct command_run {
    struct cell *cell;
    size_t done;
    size_t total;
};

static void show_progress(const struct command_run *run)
{
    progress_show(run->done, run->total,
                  tool_printf("%s on %s: %s", run->cell->row->name, run->cell->column->name,
                              plural(run->cell->keys.count, "build", "builds")));
}

static void take_application_build(const struct build *build, void *data)
{
    const struct command_run *run = data;
    take_build(run->cell, build);
    show_progress(run);
}

static void add_last_lines(struct diagnostic *diagnostic, struct span output)
{
    size_t lines = 0;
    output = span_trim(output);
    const char *start = span_end(output);
    while (start > output.data && (start[-1] != '\n' || ++lines < LAST_LINES))
        start--;
    output = span_between(start, span_end(output));
    for (struct span line; span_split(&output, '\n', &line);)
        TOOL_PUSH(&diagnostic->notes,
                  (struct diagnostic){SEVERITY_TEXT,
                                      .message = span_of(tool_printf(
                                          "      | %.*s", SPAN_ARG(span_first(line, 300))))});
}

static void run_command(const struct grid *grid, struct command_run *run,
                        const struct batch_options *options, bool is_verbose)
{
    struct cell *cell = run->cell;
    struct buf output = {0};
    show_progress(run);
    const struct tally *tally = lane_run(grid, cell->lane, options, take_application_build, run,
                                         is_verbose ? NULL : &output);
    const bool has_failed = tally_status(tally) != EXIT_DONE || tally->programs.count == 0;
    if (tally_cut_short(tally))
        add_last_lines(&cell_add(cell, has_failed ? FINDING_ERROR : FINDING_WARNING,
                                 (struct position){0}, tally_cut_short(tally))
                            ->diagnostic,
                       has_failed ? buf_span(&output) : span_of(""));
    cell->obstacle = tally->has_old_binaries ? OLD_BINARIES : cell->obstacle;
    buf_free(&output);
    run->done++;
}

struct results results_gather(const struct grid *grid, struct batch_options options,
                              bool is_verbose)
{
    const struct project *project = grid->project;
    struct results results = {grid,
                              .first_rows = tool_alloc(project->items.count * sizeof(size_t))};
    struct command_run run = {0};
    struct map names = {0};
    for (size_t i = 0; i < project->items.count; i++) {
        results.first_rows[i] = results.rows.count;
        add_rows(&results, &names, &project->items.at[i]);
    }
    options.parts = grid->parts;
    options.devices = &grid->devices;
    options.finished = take_file;
    options.data = &results;
    batch_run(&options);
    VEC_EACH(lane, &grid->lanes)
        run.total += lane->description != NULL;
    VEC_EACH(lane, &grid->lanes) {
        run.cell = cell_of(&results, lane, 0, 0);
        if (lane->description)
            run_command(grid, &run, &options, is_verbose);
    }
    tool_erase_progress();
    return results;
}
