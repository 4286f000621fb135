#include "explain/explain.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/path.h"
#include "base/words.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "explain/diff.h"
#include "flow/build.h"

/* ---- An explanation ---- */

enum {
    LINES_SHOWN = 5, /* of those removed from a file, and as many of those added */
    BYTES_SHOWN = 100,
    BYTES_BEFORE_CHANGE = 30
};

static change_list changes_of(const struct difference *difference)
{
    const change_list changes = diff_lines(difference->before, difference->after, &tool.arena);
    need_memory(true);
    return changes;
}

static struct span without_line_end(struct span line)
{
    return span_first(line, line.size - span_ends(line, "\n"));
}

/* Moves an offset back to the start of a UTF-8 character. */
static size_t character_start(struct span text, size_t offset)
{
    while (offset && offset < text.size && ((unsigned char)text.data[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

static void print_change(const struct line_change *change, bool in_full)
{
    const struct span line = without_line_end(change->text);
    size_t start = 0;
    if (!in_full && line.size > BYTES_SHOWN &&
        change->kept_size > BYTES_SHOWN - BYTES_BEFORE_CHANGE)
        start = character_start(line, change->kept_size - BYTES_BEFORE_CHANGE);
    const struct span rest = span_after(line, start);
    const struct span shown = in_full ? rest : span_first(rest, character_start(rest, BYTES_SHOWN));

    struct buf text = {0};
    add_escaped(&text, shown, ESCAPE_BLOCK);
    printf("    %c%5zu | %s%s%s%s\n", change->is_added ? '+' : '-', change->number,
           start ? "..." : "", tool_keep(&text).data, shown.size < rest.size ? "..." : "",
           line.size == change->text.size && change->kept_size == line.size ? " (no line end)"
                                                                            : "");
}

static void print_changes(const struct difference *difference, bool in_full)
{
    const change_list changes = changes_of(difference);
    size_t added = 0;
    size_t removed = 0;
    size_t hidden = 0;
    VEC_EACH(change, &changes) {
        const size_t position = change->is_added ? added++ : removed++;
        if (in_full || position < LINES_SHOWN)
            print_change(change, in_full);
        else
            hidden++;
    }
    if (hidden)
        printf("    and %s (see --full)\n", plural(hidden, "more line", "more lines"));
}

void explanation_print(const struct explanation *explanation, bool in_full)
{
    const struct stored *nearest = explanation->nearest;
    const char *device = explanation->inputs.meta.device;
    printf("%s%s%s: %s%s%s, key %s\n", escaped(explanation->name), *device ? " on " : "",
           escaped(device), outcome_name(explanation->outcome),
           explanation->count > 1 ? tool_printf(" %s", plural(explanation->count, "time", "times"))
                                  : "",
           escaped(explanation->when), format_key(explanation->inputs.key));
    VEC_EACH(cause, &explanation->causes) {
        printf("  %s\n", escaped(cause->sentence));
        if (cause->file)
            print_changes(cause, in_full);
    }
    if (nearest)
        printf("  (compared with %s, built %s by %s)\n", format_key(nearest->key),
               format_ago(nearest->meta.created_ns), escaped(nearest->meta.application));
}

static void add_changed_file(json_t *files, const struct difference *difference)
{
    const change_list changes = changes_of(difference);
    json_t *file = append_object(files);
    put_text(file, "file", difference->file);
    json_t *lines = put_array(file, "lines");
    VEC_EACH(change, &changes) {
        json_t *line = append_object(lines);
        put_text(line, "change", change->is_added ? "added" : "removed");
        put_number(line, "line", change->number);
        put(line, "text", json_span(without_line_end(change->text)));
    }
}

json_t *explanation_json(const struct explanation *explanation)
{
    json_t *object = json_object();
    put_text(object, "file", explanation->name);
    put_text(object, "application", explanation->inputs.meta.application);
    put_text(object, "device", explanation->inputs.meta.device);
    put_text(object, "key", digest_hex(explanation->inputs.key).text);
    put_text(object, "outcome", outcome_name(explanation->outcome));
    put_text(object, "reason", explanation->reason);
    put_number(object, "count", explanation->count);
    json_t *causes = put_array(object, "causes");
    json_t *files = put_array(object, "changed_files");
    VEC_EACH(cause, &explanation->causes) {
        append(causes, json_span(span_of(cause->sentence)));
        if (cause->file)
            add_changed_file(files, cause);
    }
    put(object, "compared_with",
        explanation->nearest ? json_string(digest_hex(explanation->nearest->key).text)
                             : json_null());
    return object;
}

/* ---- The nearest build ---- */

enum {
    /* Only so many are opened and compared in full. */
    MAX_COMPARED = 32,
    /* What a likeness in the descriptions counts for. */
    SAME_TEXT = 8,
    SAME_FILE = 8,
    SAME_TARGET = 4,
    SAME_DEVICE = 2,
    SAME_OPTIONS = 1,
};

struct contender {
    const struct stored *stored;
    unsigned likeness;
};

static bool same_file(const struct meta *a, const struct meta *b)
{
    return *a->name && strcmp(path_leaf(a->name), path_leaf(b->name)) == 0 &&
           strcmp(path_from_here(a->directory, a->name), path_from_here(b->directory, b->name)) ==
               0;
}

static unsigned likeness(const struct meta *a, const struct meta *b)
{
    /* Links have no text, so their files, or else their application, stand for it. */
    const bool same_text = strcmp(a->source, b->source) == 0 && strcmp(a->inputs, b->inputs) == 0 &&
                           (stage_named(a->step) != STAGE_LINK || *a->inputs ||
                            strcmp(a->application, b->application) == 0);
    return (same_text ? SAME_TEXT : 0U) + (same_file(a, b) ? SAME_FILE : 0U) +
           (strcmp(a->target, b->target) == 0 ? SAME_TARGET : 0U) +
           (strcmp(a->device, b->device) == 0 ? SAME_DEVICE : 0U) +
           (strcmp(a->options, b->options) == 0 ? SAME_OPTIONS : 0U);
}

static int most_alike_first(const void *a, const void *b)
{
    const struct contender *first = a;
    const struct contender *second = b;
    if (first->likeness != second->likeness)
        return first->likeness < second->likeness ? 1 : -1;
    return (first->stored->used_ns < second->stored->used_ns) -
           (first->stored->used_ns > second->stored->used_ns);
}

/* Source from memory has no name. Once changed, it is known by its application and its kernels. */
static bool shares_a_kernel(const struct inputs *now, const struct stored *stored)
{
    struct span names = span_of(now->kernel_names);
    for (struct span name; span_split(&names, ' ', &name);)
        if (words_hold(span_of(stored->kernel_names), name))
            return true;
    return false;
}

/* NULL for a damaged entry. The builds of a run are compared with much the same entries, so each is
 * read only once. */
static const struct inputs *sound_inputs(const struct stored *stored)
{
    static struct map known;
    static struct inputs damaged;
    const struct span id =
        span_of(tool_printf("%s %s", digest_hex(stored->key).text, stored->place));
    struct inputs *inputs = map_get(&known, id);
    if (!inputs) {
        inputs = &damaged;
        if (stored_is_sound(stored)) {
            inputs = tool_alloc(sizeof *inputs);
            *inputs = inputs_of_stored(stored);
        }
        need_memory(map_put(&known, &tool.arena, id, inputs));
    }
    return inputs == &damaged ? NULL : inputs;
}

static size_t count_changed_lines(const difference_list *differences)
{
    struct arena arena = {0};
    size_t count = 0;
    VEC_EACH(difference, differences)
        if (difference->file)
            count += diff_lines(difference->before, difference->after, &arena).count;
    need_memory(!arena.failed);
    arena_free(&arena);
    return count;
}

/* Of the entries that are older than `now` and of the same program, the one that differs least,
 * and how. NULL when there is none. */
static const struct stored *find_nearest(const struct inputs *now, const stored_list *entries,
                                         difference_list *differences)
{
    const struct meta *meta = &now->meta;
    VEC(struct contender) contenders = {0};
    VEC_EACH(stored, entries) {
        if (stored->kind != ITEM_ENTRY || strcmp(stored->meta.step, meta->step) != 0 ||
            (strcmp(stored->meta.architecture, meta->architecture) != 0 &&
             !might_serve(&stored->meta, meta)) ||
            stored->meta.created_ns >= meta->created_ns || digest_equal(stored->key, now->key))
            continue;
        const unsigned score = likeness(meta, &stored->meta);
        const bool anonymous = !*meta->name && !*stored->meta.name &&
                               strcmp(meta->application, stored->meta.application) == 0;
        if (score >= SAME_TEXT || (anonymous && shares_a_kernel(now, stored)))
            TOOL_PUSH(&contenders, (struct contender){stored, score});
    }
    if (contenders.count)
        qsort(contenders.at, contenders.count, sizeof *contenders.at, most_alike_first);

    const struct stored *nearest = NULL;
    size_t fewest_lines = 0;
    for (size_t i = 0, compared = 0; i < contenders.count && compared < MAX_COMPARED; i++) {
        const struct inputs *then = sound_inputs(contenders.at[i].stored);
        if (!then)
            continue;
        compared++;
        difference_list found = {0};
        compare_inputs(now, then, &found);
        if ((nearest && found.count > differences->count) ||
            (!found.count && might_serve(&then->meta, meta)))
            continue;
        /* A file has one history, whose latest version is wanted. But an application may generate
         * many programs with the same kernels, and there the lines decide. */
        const size_t lines = *meta->name ? 0 : count_changed_lines(&found);
        if (!nearest || found.count < differences->count || lines < fewest_lines) {
            nearest = contenders.at[i].stored;
            *differences = found;
            fewest_lines = lines;
        }
    }
    return nearest;
}

/* ---- Explaining ---- */

static bool has_reason(const struct explanation *explanation, enum reason reason)
{
    return strcmp(explanation->reason, reason_name(reason)) == 0;
}

static const stored_list *all_entries(void)
{
    static stored_list entries;
    if (entries.count == 0 && tool_cache()->locations.count)
        catalog_read_all("", &entries);
    return &entries;
}

/* For a key that no entry had. The `preferred` entries, which may be NULL, are tried first. */
static void compare_with_earlier(struct explanation *explanation, const stored_list *preferred)
{
    difference_list differences = {0};
    if (preferred)
        explanation->nearest = find_nearest(&explanation->inputs, preferred, &differences);
    if (!explanation->nearest)
        explanation->nearest = find_nearest(&explanation->inputs, all_entries(), &differences);
    VEC_EACH(difference, &differences)
        TOOL_PUSH(&explanation->causes, *difference);
    if (!explanation->nearest)
        say(&explanation->causes,
            "the cache has no earlier entry of this program: it is new, or its entry was deleted");
}

static void add_causes(struct explanation *explanation, const stored_list *preferred)
{
    const char *detail = explanation->inputs.meta.detail;
    if (explanation->outcome == OUTCOME_UNCACHED || explanation->outcome == OUTCOME_FAILED)
        say(&explanation->causes,
            tool_printf("%s: %s", outcome_name(explanation->outcome), detail));
    else if (explanation->outcome == OUTCOME_MISS && !has_reason(explanation, REASON_ABSENT))
        say(&explanation->causes, detail);
    else if (span_starts(span_of(detail), NO_SUCH_ENTRY ", and "))
        say(&explanation->causes, detail + strlen(NO_SUCH_ENTRY ", and "));
    if (has_reason(explanation, REASON_ABSENT) || has_reason(explanation, REASON_READ_ONLY) ||
        has_reason(explanation, REASON_JOB_DROPPED) ||
        reason_blames_remote(reason_named(explanation->reason)) ||
        explanation->outcome == OUTCOME_FAILED)
        compare_with_earlier(explanation, preferred);
}

void explain(explanation_list *list, struct explanation explanation)
{
    add_causes(&explanation, NULL);
    TOOL_PUSH(list, explanation);
}

void explain_job(struct explanation *explanation, const struct stored *record)
{
    if (record->kind == ITEM_JOB)
        say(&explanation->causes,
            tool_printf("its entry has been waiting for a worker since %s (see 'clcc warm')",
                        format_ago(record->meta.created_ns)));
    if (record->kind == ITEM_DROPPED)
        say(&explanation->causes,
            "its job was dropped, so the next build stores the entry by itself");
}

static const char *when_and_where(uint64_t time_ns, const char *application)
{
    return tool_printf(", %s in %s", format_ago(time_ns), application);
}

static struct explanation of_stored(const struct stored *stored)
{
    static const enum outcome outcomes[] = {[ITEM_ENTRY] = OUTCOME_MISS,
                                            [ITEM_FAILED] = OUTCOME_FAILED,
                                            [ITEM_UNCACHED] = OUTCOME_UNCACHED,
                                            [ITEM_JOB] = OUTCOME_MISS,
                                            [ITEM_DROPPED] = OUTCOME_UNCACHED};
    const struct meta *meta = &stored->meta;
    struct explanation explanation = {
        .inputs = inputs_of_stored(stored),
        .name = *meta->name ? path_from_here(meta->directory, meta->name) : stored_name(stored),
        .when = when_and_where(meta->created_ns, meta->application),
        .outcome = meta->error ? OUTCOME_FAILED : outcomes[stored->kind],
        .reason = meta->reason,
        .count = 1,
    };
    explain_job(&explanation, stored);
    if (*meta->remote)
        say(&explanation.causes,
            tool_printf("it was compiled elsewhere, and fetched from %s", meta->remote));
    return explanation;
}

void explain_stored(explanation_list *list, const struct stored *stored)
{
    explain(list, of_stored(stored));
}

/* The journal knows the outcome and the reason. The record may be that of an earlier or a later
 * build with the same key, and then its detail is about something else. */
static struct explanation of_event(const struct event *event, const struct stored *record,
                                   const stored_list *preferred)
{
    struct explanation explanation = {.name = tool_printf("<%s>", event->application),
                                      .inputs.key = event->key};
    if (record)
        explanation = of_stored(record);
    else
        meta_decode(span_of(""), &explanation.inputs.meta);
    struct meta *meta = &explanation.inputs.meta;
    meta->application = event->application;
    if (strcmp(meta->reason, event->reason) != 0)
        meta->detail = reason_named(event->reason) == REASON_PENDING
                           ? "an earlier build had left its entry to the worker, which was not done"
                           : tool_printf("the reason was '%s'", event->reason);
    explanation.when = when_and_where(event->time_ns, event->application);
    explanation.outcome = event->outcome;
    explanation.reason = event->reason;
    explanation.count = event->count;
    if (record)
        add_causes(&explanation, preferred);
    else
        say(&explanation.causes,
            tool_printf("%s, and the cache has no record of this build", meta->detail));
    return explanation;
}

/* A program that the run has used too is more likely a sibling than an earlier version. */
static stored_list entries_outside(const event_list *run)
{
    struct map used = {0};
    stored_list outside = {0};
    VEC_EACH(event, run)
        need_memory(map_put(&used, &tool.arena, digest_span(&event->key), event));
    VEC_EACH(stored, all_entries())
        if (!map_get(&used, digest_span(&stored->key)))
            TOOL_PUSH(&outside, *stored);
    return outside;
}

/* The run's builds that were not hits, the earliest first, with repeats counted in the first. */
static event_list distinct_builds(const event_list *run)
{
    event_list builds = {0};
    for (size_t i = run->count; i-- > 0;) {
        const struct event *event = &run->at[i];
        if (event->outcome == OUTCOME_HIT)
            continue;
        size_t n = 0;
        while (n < builds.count && !(digest_equal(builds.at[n].key, event->key) &&
                                     builds.at[n].outcome == event->outcome &&
                                     strcmp(builds.at[n].reason, event->reason) == 0))
            n++;
        if (n == builds.count) {
            TOOL_PUSH(&builds, *event);
            builds.at[n].count = 0;
        }
        /* Of the builds in a sum, only the latest is known to have had its key. */
        builds.at[n].count++;
    }
    return builds;
}

void explain_run(explanation_list *list, const event_list *run, const text_list *devices)
{
    const event_list builds = distinct_builds(run);
    const stored_list outside = builds.count ? entries_outside(run) : (stored_list){0};
    VEC_EACH(event, &builds) {
        struct stored record;
        const bool is_kept =
            catalog_get(event->key, kind_for_outcome(event->outcome, event->reason), &record) &&
            stored_is_sound(&record);
        if (is_kept ? stored_is_for(&record, devices) : devices->count == 0)
            TOOL_PUSH(list, of_event(event, is_kept ? &record : NULL, &outside));
    }
}
