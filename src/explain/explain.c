#include "explain/explain.h"

#include "base/map.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/build.h"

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
