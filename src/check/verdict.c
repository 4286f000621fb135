#include "check/verdict.h"

#include <inttypes.h>

#include "cli/print.h"

/* ---- Limits ---- */

/* Under a baseline without a limit, a kernel may spill what it did then. */
static void judge_spills(struct cell *cell, const struct measured_kernel *kernel,
                         const struct baseline *baseline)
{
    const uint64_t limit = cell->row->item->limits.spills;
    const uint64_t spills = kernel->row.figures[FIGURE_SPILLS];
    const char *name = kernel->row.kernel;
    if (spills == FIGURE_UNKNOWN && limit != UNLIMITED &&
        kernel->row.figures[FIGURE_REGISTERS] != FIGURE_UNKNOWN)
        cell_add(cell, FINDING_WARNING, kernel->where,
                 tool_printf("the compiler does not tell whether the kernel %s spills", name));
    if (spills == FIGURE_UNKNOWN || spills == 0 ||
        (limit == UNLIMITED ? !baseline : spills <= limit))
        return;
    const uint64_t recorded = baseline_figure(baseline, cell, name, FIGURE_SPILLS);
    const uint64_t known = recorded == FIGURE_UNKNOWN ? 0 : recorded;
    const bool is_new = spills > known;
    const bool names_limit = limit != UNLIMITED && (!is_new || limit >= known);
    if (is_new || limit != UNLIMITED)
        cell_add(cell, FINDING_SPILLS, kernel->where,
                 tool_printf("the kernel %s spills %" PRIu64 " bytes, and %s %" PRIu64, name,
                             spills, names_limit ? "the limit is" : "the baseline has",
                             names_limit ? limit : known))
            ->is_known = !is_new;
}

static void judge_limits(struct cell *cell, const struct baseline *baseline)
{
    const uint64_t most_ns = cell->row->item->limits.compile_ns;
    VEC_EACH(kernel, &cell->kernels)
        judge_spills(cell, kernel, baseline);
    if (cell->compile_ns > most_ns)
        cell_add(cell, FINDING_SLOW, (struct position){0},
                 tool_printf("the build took %s, and the limit is %s",
                             format_duration(cell->compile_ns), format_duration(most_ns)))
            ->is_known = baseline_excuses_time(baseline, cell);
}

enum cell_status cell_status(const struct cell *cell)
{
    static const enum cell_status statuses[] = {
        [FINDING_REMARK] = CELL_PASSED, [FINDING_WARNING] = CELL_WARNED,
        [FINDING_SLOW] = CELL_SLOW,     [FINDING_SPILLS] = CELL_SPILLS,
        [FINDING_LAUNCH] = CELL_LAUNCH, [FINDING_ERROR] = CELL_ERROR};
    enum cell_status worst = !cell->lane      ? CELL_NOT_MEANT
                             : cell->obstacle ? CELL_UNCHECKED
                                              : CELL_PASSED;
    VEC_EACH(finding, &cell->findings) {
        const enum cell_status status = !finding->is_known                ? statuses[finding->kind]
                                        : finding->kind > FINDING_WARNING ? CELL_KNOWN
                                                                          : CELL_PASSED;
        worst = status > worst ? status : worst;
    }
    return worst;
}

/* ---- Gathering ---- */

static void add_once(text_list *list, const char *text)
{
    if (!texts_hold(list, text))
        TOOL_PUSH(list, text);
}

static void add_distinct(struct verdict *verdict, struct map *known, const struct cell *cell,
                         const struct finding *finding)
{
    const struct span key = finding_identity(finding);
    struct distinct *distinct = map_get(known, key);
    if (!distinct) {
        distinct = tool_alloc(sizeof *distinct);
        *distinct = (struct distinct){*finding, .row = cell->row};
        distinct->finding.diagnostic.devices = (text_list){0};
        need_memory(map_put(known, &tool.arena, key, distinct));
        TOOL_PUSH(&verdict->findings, distinct);
        verdict->totals.warnings += finding->kind == FINDING_WARNING && !finding->is_known;
    }
    add_once(&distinct->finding.diagnostic.devices, cell->column->name);
    add_once(&distinct->programs, cell->row->name);
    if (cell->row->variant)
        add_once(&distinct->variants, cell->row->variant);
}

static void gather_findings(struct verdict *verdict, bool are_warnings)
{
    struct map known = {0};
    CELLS_EACH(cell, verdict->results)
        VEC_EACH(finding, &cell->findings)
            if ((finding->kind == FINDING_WARNING) == are_warnings &&
                (finding->kind != FINDING_REMARK || cell_status(cell) == CELL_ERROR))
                add_distinct(verdict, &known, cell, finding);
}

static void add_gap(struct verdict *verdict, const char *obstacle, const char *target,
                    const char *program)
{
    size_t i = 0;
    while (i < verdict->gaps.count && strcmp(verdict->gaps.at[i].obstacle, obstacle) != 0)
        i++;
    if (i == verdict->gaps.count)
        TOOL_PUSH(&verdict->gaps, (struct gap){.obstacle = obstacle});
    add_once(&verdict->gaps.at[i].targets, target);
    if (program)
        add_once(&verdict->gaps.at[i].programs, program);
}

static void count_cell(struct verdict *verdict, const struct cell *cell)
{
    struct totals *totals = &verdict->totals;
    const enum cell_status status = cell_status(cell);
    totals->passed += status == CELL_PASSED || status == CELL_WARNED;
    totals->known += status == CELL_KNOWN;
    totals->unchecked += status == CELL_UNCHECKED;
    totals->failed += status > CELL_UNCHECKED;
    totals->builds += cell->keys.count;
    totals->cached += cell->hits;
    if (cell->obstacle && !cell->column->obstacle)
        add_gap(verdict, cell->obstacle, cell->column->name, cell->row->name);
}

/* ---- What it does not cover ---- */

static bool speaks_for(const struct cell *cell, const struct gpu_vendor *vendor)
{
    if (!cell->lane || cell->obstacle)
        return false;
    const struct target *target = device_target(cell->lane->device);
    return vendor->vendor ? strcmp(target->vendor->name, vendor->vendor) == 0
                          : span_holds_any_case(span_of(target->platform_name), vendor->name);
}

static void find_other_vendors(struct verdict *verdict)
{
    for (const struct gpu_vendor *vendor = gpu_vendors; vendor->name; vendor++) {
        bool is_covered = false;
        CELLS_EACH(cell, verdict->results)
            is_covered = is_covered || speaks_for(cell, vendor);
        if (!is_covered)
            TOOL_PUSH(&verdict->other_vendors, vendor->name);
    }
}

static void note_silent_targets(struct verdict *verdict)
{
    text_list silent = {0};
    CELLS_EACH(cell, verdict->results)
        VEC_EACH(kernel, &cell->kernels)
            if (cell->row->item->limits.spills != UNLIMITED && !is_profile(cell->column->name) &&
                kernel->row.figures[FIGURE_SPILLS] == FIGURE_UNKNOWN &&
                kernel->row.figures[FIGURE_REGISTERS] == FIGURE_UNKNOWN)
                add_once(&silent, cell->column->name);
    if (silent.count)
        TOOL_PUSH(&verdict->notes,
                  tool_printf("the limit on spills does not apply to %s, whose compiler does not "
                              "tell them",
                              format_list(silent.at, silent.count)));
}

static void note_other_compilers(struct verdict *verdict, const struct baseline *baseline)
{
    VEC_EACH(column, &verdict->results->grid->columns) {
        const char *then = column->device ? baseline_compiler(baseline, column->name) : NULL;
        const char *now = then ? device_target(column->device)->driver_version : NULL;
        if (then && strcmp(then, now) != 0)
            add_once(&verdict->notes,
                     tool_printf("the baseline was made with %s, and this is %s", then, now));
    }
}

struct verdict verdict_reach(struct results *results, const struct baseline *baseline)
{
    const struct grid *grid = results->grid;
    struct verdict verdict = {results, .has_baseline = baseline != NULL};
    VEC_EACH(column, &grid->columns)
        if (column->obstacle)
            add_gap(&verdict, column->obstacle, column->name, NULL);
    CELLS_EACH(cell, results) {
        if (baseline && cell->lane && !cell->obstacle)
            baseline_compare(baseline, cell, &verdict.changes);
        judge_limits(cell, baseline);
        count_cell(&verdict, cell);
    }
    gather_findings(&verdict, true);
    gather_findings(&verdict, false);
    find_other_vendors(&verdict);
    note_silent_targets(&verdict);
    if (baseline)
        note_other_compilers(&verdict, baseline);
    if (grid->passed_over.count)
        TOOL_PUSH(&verdict.notes,
                  tool_printf("the installed compilers lack %s (see 'clcc targets')",
                              format_list(grid->passed_over.at, grid->passed_over.count)));
    verdict.status = verdict.gaps.count      ? EXIT_ENVIRONMENT
                     : verdict.totals.failed ? EXIT_FAILED
                                             : EXIT_DONE;
    return verdict;
}

const char *verdict_word(const struct verdict *verdict)
{
    return verdict->totals.failed ? "failed" : verdict->gaps.count ? "incomplete" : "passed";
}
