#include "check/documents.h"

#include "check/report.h"
#include "cli/print.h"
#include "diagnostics/export.h"

static const char *const kind_words[] = {
    [FINDING_REMARK] = "remark", [FINDING_WARNING] = "warning", [FINDING_SLOW] = "slow",
    [FINDING_SPILLS] = "spills", [FINDING_LAUNCH] = "launch",   [FINDING_ERROR] = "error"};

static void put_texts(json_t *object, const char *name, const text_list *texts)
{
    json_t *array = put_array(object, name);
    VEC_EACH(text, texts)
        append(array, json_span(span_of(*text)));
}

static struct collection collection_of(const struct verdict *verdict)
{
    struct collection collection = {0};
    VEC_EACH(distinct, &verdict->findings)
        TOOL_PUSH(&collection.all, &(*distinct)->finding.diagnostic);
    return collection;
}

static void add_cell(json_t *array, const struct cell *cell)
{
    static const char *const words[] = {
        [CELL_PASSED] = "ok",           [CELL_WARNED] = "warning", [CELL_KNOWN] = "known",
        [CELL_UNCHECKED] = "unchecked", [CELL_SLOW] = "slow",      [CELL_SPILLS] = "spills",
        [CELL_LAUNCH] = "launch",       [CELL_ERROR] = "error"};
    json_t *object = append_object(array);
    put_text(object, "program", cell->row->name);
    put_text(object, "file", cell->row->item->command ? "" : cell->row->where.path);
    put_text(object, "variant", cell->row->variant ? cell->row->variant : "");
    put_text(object, "target", cell->column->name);
    put_text(object, "status", words[cell_status(cell)]);
    put_text(object, "obstacle", cell->obstacle ? cell->obstacle : "");
    put_texts(object, "keys", &cell->keys);
    put_number(object, "cached", cell->hits);
    put_seconds(object, "compile_seconds", cell->compile_ns);
}

static void add_change(json_t *array, const struct change *change)
{
    json_t *object = append_object(array);
    put_text(object, "program", change->cell->row->name);
    put_text(object, "target", change->cell->column->name);
    put_text(object, "kernel", change->kernel ? change->kernel : "");
    put_text(object, "what", change->what);
    if (change->message) {
        put_text(object, "message", change->message);
        return;
    }
    put(object, "before",
        change->kernel ? json_integer((json_int_t)change->before) : json_real(change->before));
    put(object, "after",
        change->kernel ? json_integer((json_int_t)change->after) : json_real(change->after));
}

/* What both documents have. */
static void put_overview(json_t *document, const struct verdict *verdict)
{
    const struct grid *grid = verdict->results->grid;
    put_text(document, "verdict", verdict_word(verdict));
    json_t *targets = put_array(document, "targets");
    VEC_EACH(column, &grid->columns) {
        json_t *object = append_object(targets);
        put_text(object, "name", column->name);
        put_text(object, "group", column->group ? column->group : "");
        put_text(object, "compiler",
                 column->device ? device_target(column->device)->driver_version : "");
        put_text(object, "obstacle", column->obstacle ? column->obstacle : "");
    }
    put_texts(document, "passed_over", &grid->passed_over);
    put_texts(document, "other_vendors", &verdict->other_vendors);
    put_texts(document, "notes", &verdict->notes);
    json_t *cells = put_array(document, "results");
    CELLS_EACH(cell, verdict->results)
        if (cell->lane)
            add_cell(cells, cell);
    json_t *changes = put_array(document, "changes");
    VEC_EACH(change, &verdict->changes)
        add_change(changes, change);
    json_t *totals = put_object(document, "totals");
    put_number(totals, "programs", verdict->results->rows.count);
    put_number(totals, "targets", grid->columns.count);
    put_number(totals, "ok", verdict->totals.passed);
    put_number(totals, "failed", verdict->totals.failed);
    put_number(totals, "known", verdict->totals.known);
    put_number(totals, "unchecked", verdict->totals.unchecked);
    put_number(totals, "warnings", verdict->totals.warnings);
    put_number(totals, "builds", verdict->totals.builds);
    put_number(totals, "cached", verdict->totals.cached);
}

static void put_finding(json_t *object, const struct distinct *distinct)
{
    put_text(object, "kind", kind_words[distinct->finding.kind]);
    put(object, "known", json_boolean(distinct->finding.is_known));
    put_texts(object, "programs", &distinct->programs);
    put_texts(object, "variants", &distinct->variants);
}

json_t *verdict_json(const struct verdict *verdict, uint64_t elapsed_ns)
{
    json_t *document = json_object();
    const struct collection collection = collection_of(verdict);
    resource_table resources = {0};
    put_overview(document, verdict);
    json_t *diagnostics = put_array(document, "diagnostics");
    export_json(diagnostics, &collection);
    for (size_t i = 0; i < verdict->findings.count; i++) {
        json_object_del(json_array_get(diagnostics, i), "variant");
        put_finding(json_array_get(diagnostics, i), verdict->findings.at[i]);
    }
    CELLS_EACH(cell, verdict->results)
        VEC_EACH(kernel, &cell->kernels)
            TOOL_PUSH(&resources, kernel->row);
    put(document, "resources", resources_json(&resources));
    put_seconds(document, "seconds", elapsed_ns);
    return document;
}

/* Viewers show the message, and not the properties, so it names the targets too. */
static void complete_result(json_t *result, const struct distinct *distinct, bool has_baseline)
{
    const struct finding *finding = &distinct->finding;
    const text_list *targets = &finding->diagnostic.devices;
    put_text(json_object_get(result, "message"), "text",
             tool_printf("%.*s [on %s]", SPAN_ARG(finding->diagnostic.message),
                         format_list(targets->at, targets->count)));
    if (!finding->diagnostic.flag)
        put_text(result, "ruleId", kind_words[finding->kind]);
    if (has_baseline)
        put_text(result, "baselineState", finding->is_known ? "unchanged" : "new");
    json_t *suppressions = has_baseline ? put_array(result, "suppressions") : NULL;
    if (finding->is_known)
        put_text(append_object(suppressions), "kind", "external");
    put_finding(json_object_get(result, "properties"), distinct);
}

json_t *verdict_sarif(const struct verdict *verdict, const char *root)
{
    const struct collection collection = collection_of(verdict);
    json_t *document = export_sarif(&collection, 1, root);
    json_t *run = json_array_get(json_object_get(document, "runs"), 0);
    for (size_t i = 0; i < verdict->findings.count; i++)
        complete_result(json_array_get(json_object_get(run, "results"), i), verdict->findings.at[i],
                        verdict->has_baseline);
    json_t *invocation = append_object(put_array(run, "invocations"));
    put(invocation, "executionSuccessful", json_boolean(verdict->gaps.count == 0));
    put_number(invocation, "exitCode", verdict->status);
    json_t *notifications = put_array(invocation, "toolExecutionNotifications");
    VEC_EACH(gap, &verdict->gaps) {
        json_t *notification = append_object(notifications);
        put_text(notification, "level", "error");
        put_text(put_object(notification, "message"), "text", gap_text(gap));
    }
    put_overview(put_object(run, "properties"), verdict);
    return document;
}
