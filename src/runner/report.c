#include "runner/report.h"

#include <stdio.h>

#include "cli/print.h"
#include "cli/tool.h"
#include "os/clock.h"

#define ONLY(outcome) (1U << (outcome))
#define COLUMNS_OF_BUILD                                                                           \
    {"cached", "hit", ONLY(TASK_CACHED)},                                                          \
        {"compiled", "miss", ONLY(TASK_COMPILED) | ONLY(TASK_FINISHED)},                           \
        {"uncached", "uncached", ONLY(TASK_UNCACHED)},                                             \
    {                                                                                              \
        "failed", "failed", ONLY(TASK_FAILED)                                                      \
    }

const struct report_column columns_of_files[] = {COLUMNS_OF_BUILD, {0}};

const struct report_column columns_of_recordings[] = {
    COLUMNS_OF_BUILD, {"skipped", "skipped", ONLY(TASK_SKIPPED)}, {0}};

const struct report_column columns_of_jobs[] = {
    {"stored", "stored", ONLY(TASK_COMPILED)},
    {"finished", "finished", ONLY(TASK_FINISHED)},
    {"cached", "cached", ONLY(TASK_CACHED)},
    {"skipped", "skipped", ONLY(TASK_SKIPPED)},
    {"failed", "failed", ONLY(TASK_FAILED) | ONLY(TASK_UNCACHED)},
    {"dropped", "dropped", ONLY(TASK_DROPPED)},
    {0}};

struct report_row report_row_of(const struct meta *meta, struct digest key,
                                enum task_outcome outcome, const char *trouble)
{
    return (struct report_row){outcome,
                               key,
                               meta_label(meta),
                               meta->name,
                               .application = meta->application,
                               .device = meta->device,
                               .detail = trouble ? trouble : "",
                               .is_trouble = trouble != NULL};
}

static json_t *results_of(struct reporter *reporter)
{
    reporter->results = reporter->results ? reporter->results : json_array();
    return reporter->results;
}

static void put_if_known(json_t *object, const char *name, const char *text)
{
    if (text)
        put_text(object, name, text);
}

static void add_object(struct reporter *reporter, const struct report_row *row, const char *outcome)
{
    json_t *object = append_object(results_of(reporter));
    put_if_known(object, "file", row->file);
    put_if_known(object, "variant", row->variant);
    put_if_known(object, "application", row->application);
    put_if_known(object, "step", row->step);
    put_text(object, "outcome", outcome);
    put_if_known(object, "reason", row->reason);
    put_text(object, "detail", row->detail);
    if (!row->device)
        return;
    put_text(object, "key", digest_hex(row->key).text);
    put_text(object, "device", row->device);
    if (row->device_ids)
        put(object, "device_ids", json_list(row->device_ids, ','));
    if (!row->product) {
        put_seconds(object, "seconds", row->elapsed_ns);
        return;
    }
    put_seconds(object, "compile_seconds", row->product->compile_ns);
    put(object, "local_sizes", json_list(buf_text(&row->product->local_sizes), ' '));
    put(object, "log", json_span(buf_span(&row->product->log)));
}

static void print_line(const struct reporter *reporter, const struct report_row *row,
                       const char *word)
{
    const bool was_fetched = row->reason && reason_named(row->reason) == REASON_REMOTE;
    printf("%-8s  %s  ", was_fetched ? "fetched" : word, format_key(row->key));
    if (reporter->ids_width)
        printf("%-*s  ", reporter->ids_width, row->device_ids);
    printf("%8s  %s\n", row->elapsed_ns ? format_duration(row->elapsed_ns) : "",
           escaped(row->name));
}

void report_row(struct reporter *reporter, const struct report_row *row)
{
    const struct report_column *column = reporter->columns;
    while (!(column->outcomes & ONLY(row->outcome)))
        column++;
    reporter->counts[row->outcome]++;
    if (row->is_trouble)
        complain("%s%s on %s: %s: %s", row->name,
                 row->origin ? tool_printf(" (recorded as %s)", row->origin) : "", row->device,
                 column->word, row->detail);
    if (tool.json)
        add_object(reporter, row, column->json_word);
    else if (!reporter->quiet && row->device)
        print_line(reporter, row, column->word);
}

static uint64_t count_in(const struct reporter *reporter, const struct report_column *column)
{
    uint64_t count = 0;
    for (enum task_outcome outcome = 0; outcome < TASK_OUTCOME_COUNT; outcome++)
        count += column->outcomes & ONLY(outcome) ? reporter->counts[outcome] : 0;
    return count;
}

static const char *format_totals(const struct reporter *reporter)
{
    uint64_t counts[TASK_OUTCOME_COUNT] = {0};
    const char *words[TASK_OUTCOME_COUNT] = {0};
    size_t size = 0;
    for (; reporter->columns[size].word; size++) {
        counts[size] = count_in(reporter, &reporter->columns[size]);
        words[size] = reporter->columns[size].word;
    }
    return format_counts(counts, words, size);
}

void report_end(struct reporter *reporter, json_t *document, uint64_t start_ns)
{
    const uint64_t elapsed_ns = clock_ns() - start_ns;
    const char *text = format_totals(reporter);
    if (document) {
        put(document, "results", results_of(reporter));
        json_t *totals = put_object(document, "totals");
        for (const struct report_column *column = reporter->columns; column->word; column++)
            put_number(totals, column->json_word, count_in(reporter, column));
        if (start_ns)
            put_seconds(document, "seconds", elapsed_ns);
        print_json(document);
    } else if (!reporter->quiet && start_ns) {
        printf("%s in %s\n", text, format_duration(elapsed_ns));
    } else if (!reporter->quiet) {
        puts(*text ? text : "no job is pending");
    }
}
