#include "check/baseline.h"

#include <stdlib.h>

#include "base/path.h"
#include "os/clock.h"
#include "os/folder.h"

enum {
    FORMAT = 1,
    MAX_FILE_SIZE = 256 << 20
};

#define SECONDS "compile_seconds"

static const enum figure recorded_figures[] = {FIGURE_REGISTERS, FIGURE_SPILLS, FIGURE_OCCUPANCY};

typedef VEC(json_t *) record_list;

struct baseline {
    json_t *compilers;
    json_t *records;
    struct map by_cell; /* a record_list for each */
};

/* ---- Records ---- */

static const char *text_in(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));
    return text ? text : "";
}

/* A text as it comes back from the file, which holds only Unicode. */
static const char *as_stored(struct span text)
{
    json_t *value = json_span(text);
    const char *stored = tool_printf("%s", json_string_value(value));
    json_decref(value);
    return stored;
}

static struct span key_of(const char *program, const char *target)
{
    return span_of(as_stored(span_of(tool_printf("%zu %s%s", strlen(target), target, program))));
}

static struct span key_of_record(const json_t *record)
{
    return key_of(text_in(record, "program"), text_in(record, "target"));
}

static struct span key_of_cell(const struct cell *cell)
{
    return key_of(cell->row->name, cell->column->name);
}

static record_list records_of(const struct baseline *baseline, const struct cell *cell)
{
    const record_list *list = baseline ? map_get(&baseline->by_cell, key_of_cell(cell)) : NULL;
    return list ? *list : (record_list){0};
}

static void index_records(struct baseline *baseline)
{
    for (size_t i = 0; i < json_array_size(baseline->records); i++) {
        json_t *record = json_array_get(baseline->records, i);
        const struct span key = key_of_record(record);
        record_list *list = map_get(&baseline->by_cell, key);
        list = list ? list : tool_alloc(sizeof *list);
        need_memory(map_put(&baseline->by_cell, &tool.arena, key, list));
        TOOL_PUSH(list, record);
    }
}

/* The field that holds the message of a finding, or NULL if figures stand for it. */
static const char *field_of(enum finding_kind kind)
{
    return kind == FINDING_ERROR     ? "error"
           : kind == FINDING_LAUNCH  ? "launch"
           : kind == FINDING_WARNING ? "warning"
                                     : NULL;
}

/* Another machine has its installed files elsewhere. */
static const char *file_of(const struct finding *finding)
{
    const char *path = finding->diagnostic.where.path;
    return as_stored(span_of(path_root_size(span_of(path)) ? path_leaf(path) : path));
}

static double recorded_seconds(record_list records)
{
    VEC_EACH(record, &records)
        if (json_object_get(*record, SECONDS))
            return json_number_value(json_object_get(*record, SECONDS));
    return 0;
}

/* It is rounded up, so that a time over a limit stays over it. */
static double seconds_of(uint64_t ns)
{
    const uint64_t hundredths = (ns + 10 * NS_PER_MS - 1) / (10 * NS_PER_MS);
    return (double)hundredths / 100;
}

/* Times vary from run to run, and from machine to machine. */
static bool is_much_longer(double seconds, double other)
{
    return seconds > other * 1.5 && seconds > other + 1;
}

static bool is_over_limit(const struct cell *cell, double seconds)
{
    return seconds * (double)NS_PER_SECOND > (double)cell->row->item->limits.compile_ns;
}

/* ---- Reading ---- */

static bool is_sound_record(json_t *record)
{
    const char *name = NULL;
    json_t *value = NULL;
    bool is_sound = *text_in(record, "program") && *text_in(record, "target");
    json_object_foreach(record, name, value)
        is_sound &= span_matches(span_of(name), NAME_LIST("program", "target", "kernel", "file",
                                                          "error", "launch", "warning"))
                        ? json_is_string(value)
                        : json_is_number(value) && json_number_value(value) >= 0 &&
                              json_number_value(value) < 1e15;
    return is_sound;
}

struct baseline *baseline_read(const char *path)
{
    if (!file_exists(path))
        die(EXIT_FAILED, "the baseline %s is not there; make it with --write-baseline", path);
    const json_t *json = json_read_file(path, MAX_FILE_SIZE);
    const json_int_t format = json_integer_value(json_object_get(json, "clcc_baseline"));
    struct baseline *baseline = tool_alloc(sizeof *baseline);
    baseline->compilers = json_object_get(json, "compilers");
    baseline->records = json_object_get(json, "records");
    if (format > FORMAT)
        die(EXIT_FAILED, "%s is the baseline of a later release of clcc", path);
    if (format != FORMAT || !json_is_array(baseline->records))
        die(EXIT_FAILED, "%s is not a baseline, as --write-baseline makes one", path);
    for (size_t i = 0; i < json_array_size(baseline->records); i++)
        if (!is_sound_record(json_array_get(baseline->records, i)))
            die(EXIT_FAILED,
                "%s: record %zu needs a \"program\" and a \"target\", and numbers for its figures",
                path, i + 1);
    index_records(baseline);
    return baseline;
}

uint64_t baseline_figure(const struct baseline *baseline, const struct cell *cell,
                         const char *kernel, enum figure figure)
{
    const record_list records = records_of(baseline, cell);
    VEC_EACH(record, &records) {
        const json_t *value = json_object_get(*record, figure_name(figure));
        if (value && strcmp(text_in(*record, "kernel"), kernel) == 0)
            return (uint64_t)json_number_value(value);
    }
    return FIGURE_UNKNOWN;
}

bool baseline_excuses_time(const struct baseline *baseline, const struct cell *cell)
{
    const double before = recorded_seconds(records_of(baseline, cell));
    return is_over_limit(cell, before) && !is_much_longer(seconds_of(cell->compile_ns), before);
}

const char *baseline_compiler(const struct baseline *baseline, const char *target)
{
    return json_string_value(json_object_get(baseline->compilers, target));
}

/* ---- Making ---- */

static json_t *add_record(struct baseline *baseline, const struct cell *cell)
{
    json_t *record = append_object(baseline->records);
    put_text(record, "program", cell->row->name);
    put_text(record, "target", cell->column->name);
    return record;
}

/* A time stays as it was unless it has really changed, so that the file does too. */
static void record_time(struct baseline *baseline, const struct cell *cell, double before)
{
    const double now = seconds_of(cell->compile_ns);
    const bool stays = before > 0 && !is_much_longer(now, before) && !is_much_longer(before, now) &&
                       is_over_limit(cell, before) == is_over_limit(cell, now);
    if (cell->compile_ns)
        put(add_record(baseline, cell), SECONDS, json_real(stays ? before : now));
}

static void record_kernel(struct baseline *baseline, const struct cell *cell,
                          const struct resource_row *kernel)
{
    json_t *record = NULL;
    for (size_t i = 0; i < COUNT_OF(recorded_figures); i++) {
        const enum figure figure = recorded_figures[i];
        if (kernel->figures[figure] == FIGURE_UNKNOWN)
            continue;
        record = record ? record : add_record(baseline, cell);
        put_text(record, "kernel", kernel->kernel);
        put_number(record, figure_name(figure), kernel->figures[figure]);
    }
}

/* Lines are left out, since every edit moves them. Equal findings are counted instead. */
static void record_findings(struct baseline *baseline, const struct cell *cell)
{
    struct map records = {0};
    VEC_EACH(finding, &cell->findings) {
        const char *field = field_of(finding->kind);
        const struct span message = finding->diagnostic.message;
        if (!field)
            continue;
        const struct span key =
            span_of(tool_printf("%s %s\n%.*s", field, file_of(finding), SPAN_ARG(message)));
        json_t *record = map_get(&records, key);
        if (!record) {
            record = add_record(baseline, cell);
            put_text(record, "file", file_of(finding));
            put(record, field, json_span(message));
            need_memory(map_put(&records, &tool.arena, key, record));
        }
        put_number(record, "count",
                   (uint64_t)json_integer_value(json_object_get(record, "count")) + 1);
    }
}

static void keep_record(struct baseline *baseline, const struct baseline *earlier, json_t *record)
{
    const char *target = text_in(record, "target");
    append(baseline->records, json_incref(record));
    if (!baseline_compiler(baseline, target) && baseline_compiler(earlier, target))
        put_text(baseline->compilers, target, baseline_compiler(earlier, target));
}

struct baseline *baseline_make(const struct results *results, const struct baseline *earlier,
                               bool is_partial)
{
    struct baseline *baseline = tool_alloc(sizeof *baseline);
    struct map checked = {0};
    struct map absent = {0};
    *baseline = (struct baseline){json_keep(json_object()), .records = json_keep(json_array())};
    CELLS_EACH(cell, results) {
        if (cell->obstacle)
            need_memory(map_put(&absent, &tool.arena, span_of(cell->row->name), cell));
        if (!cell->lane || cell->obstacle)
            continue;
        need_memory(map_put(&checked, &tool.arena, key_of_cell(cell), cell));
        put_text(baseline->compilers, cell->column->name,
                 device_target(cell->lane->device)->driver_version);
        record_time(baseline, cell, recorded_seconds(records_of(earlier, cell)));
        VEC_EACH(kernel, &cell->kernels)
            record_kernel(baseline, cell, &kernel->row);
        record_findings(baseline, cell);
    }
    for (size_t i = 0; earlier && i < json_array_size(earlier->records); i++) {
        json_t *record = json_array_get(earlier->records, i);
        if (!map_get(&checked, key_of_record(record)) &&
            (is_partial || map_get(&absent, span_of(text_in(record, "program")))))
            keep_record(baseline, earlier, record);
    }
    index_records(baseline);
    return baseline;
}

struct span baseline_text(const struct baseline *baseline)
{
    struct buf text = {0};
    name_list lines = {0};
    for (size_t i = 0; i < json_array_size(baseline->records); i++)
        TOOL_PUSH(&lines, json_text(json_incref(json_array_get(baseline->records, i)), 0));
    name_list_sort(&lines);
    buf_printf(&text, "{\"clcc_baseline\": %d,\n\"compilers\": %s,\n\"records\": [", FORMAT,
               json_text(json_incref(baseline->compilers), JSON_INDENT(2) | JSON_SORT_KEYS));
    VEC_EACH(line, &lines)
        buf_printf(&text, "%s\n  %s", line == lines.at ? "" : ",", *line);
    buf_add_text(&text, "\n]}\n");
    return tool_keep(&text);
}

/* ---- Comparing ---- */

/* Whether two messages say the same, except that a number in the first may be smaller. So a kernel
 * that still needs too much memory, but less than before, has no new error. */
static bool is_no_worse(const char *now, const char *before)
{
    for (char latest = ' '; *now && *before;) {
        if (latest == ' ' && is_digit(*now) && is_digit(*before)) {
            char *ends[2];
            if (strtod(now, &ends[0]) > strtod(before, &ends[1]))
                return false;
            now = ends[0];
            before = ends[1];
            latest = '0';
        } else if ((latest = *now++) != *before++) {
            return false;
        } else if (latest == '(') {
            latest = ' ';
        }
    }
    return *now == *before;
}

/* `used` counts for each record the findings that it has excused. */
static void excuse(struct cell *cell, record_list records, uint64_t *used, bool is_exact)
{
    VEC_EACH(finding, &cell->findings) {
        const char *field = field_of(finding->kind);
        const char *message = as_stored(finding->diagnostic.message);
        const char *file = file_of(finding);
        for (size_t i = 0; field && !finding->is_known && i < records.count; i++) {
            const json_t *count = json_object_get(records.at[i], "count");
            const char *known = json_string_value(json_object_get(records.at[i], field));
            finding->is_known =
                known && (double)used[i] < (count ? json_number_value(count) : 1) &&
                strcmp(text_in(records.at[i], "file"), file) == 0 &&
                (is_exact ? strcmp(message, known) == 0 : is_no_worse(message, known));
            used[i] += finding->is_known;
        }
    }
}

static bool has_new_failure(const struct cell *cell)
{
    VEC_EACH(finding, &cell->findings)
        if (finding->kind >= FINDING_LAUNCH && !finding->is_known)
            return true;
    return false;
}

static void compare_figures(const struct baseline *baseline, const struct cell *cell,
                            const struct resource_row *kernel, change_list *changes)
{
    for (size_t i = 0; i < COUNT_OF(recorded_figures); i++) {
        const enum figure figure = recorded_figures[i];
        const uint64_t before = baseline_figure(baseline, cell, kernel->kernel, figure);
        const uint64_t now = kernel->figures[figure];
        if (before != now && before != FIGURE_UNKNOWN && now != FIGURE_UNKNOWN)
            TOOL_PUSH(changes, (struct change){cell, kernel->kernel, figure_name(figure),
                                               (double)before, .after = (double)now});
    }
}

void baseline_compare(const struct baseline *baseline, struct cell *cell, change_list *changes)
{
    const record_list records = records_of(baseline, cell);
    uint64_t *used = tool_alloc((records.count + 1) * sizeof *used);
    const double before = recorded_seconds(records);
    const double now = seconds_of(cell->compile_ns);
    excuse(cell, records, used, true);
    excuse(cell, records, used, false);
    /* A new error may hide the old ones. */
    for (size_t i = 0; i < records.count && !has_new_failure(cell); i++) {
        const char *error = text_in(records.at[i], "error");
        const char *message = *error ? error : text_in(records.at[i], "launch");
        if (*message && used[i] == 0)
            TOOL_PUSH(changes, (struct change){cell, .what = "fixed", .message = message});
    }
    VEC_EACH(kernel, &cell->kernels)
        compare_figures(baseline, cell, &kernel->row, changes);
    if (before > 0 && now > 0 && (is_much_longer(now, before) || is_much_longer(before, now)))
        TOOL_PUSH(changes, (struct change){cell, NULL, SECONDS, before, .after = now});
}
