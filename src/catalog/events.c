#include "catalog/events.h"

#include "cli/print.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"

bool application_matches(const char *name, const char *part)
{
    return !part || span_holds_any_case(span_of(name), part);
}

event_list events_read(const char *part)
{
    event_list all = {0};
    event_list events = {0};
    struct error error;
    if (!journal_read(tool_cache_dir(), &tool.arena, &all, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    VEC_EACH(event, &all)
        if (application_matches(event->application, part))
            TOOL_PUSH(&events, *event);
    journal_sort(&events);
    return events;
}

event_list events_of_latest_run(const char *part)
{
    const event_list events = events_read(part);
    event_list run = {0};
    VEC_EACH(event, &events)
        if (event->run && (run.count == 0 || event->run == run.at[0].run))
            TOOL_PUSH(&run, *event);
    if (run.count == 0)
        die(EXIT_FAILED, "the cache knows of no run%s (see 'clcc stats')",
            part ? tool_printf(" of '%s'", part) : "");
    return run;
}

application_list events_by_application(const event_list *events)
{
    application_list applications = {0};
    VEC_EACH(event, events) {
        if (!*event->application)
            continue;
        size_t i = 0;
        while (i < applications.count && strcmp(applications.at[i].name, event->application) != 0)
            i++;
        if (i == applications.count)
            TOOL_PUSH(&applications, (struct application_totals){.name = event->application});
        journal_count(&applications.at[i].totals, event);
    }
    return applications;
}

const char *outcome_heading(enum outcome outcome)
{
    static const char *const headings[OUTCOME_COUNT] = {"hits", "misses", "uncached", "failed"};
    return headings[outcome];
}

const char *format_outcomes(const struct journal_totals *totals)
{
    struct buf text = {0};
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const uint64_t count = totals->outcomes[outcome];
        if (count || outcome == OUTCOME_HIT || outcome == OUTCOME_MISS)
            buf_printf(&text, "%s%s", text.size ? ", " : "",
                       plural(count, outcome_name(outcome), outcome_heading(outcome)));
    }
    return tool_keep(&text).data;
}

void put_totals(json_t *object, const struct journal_totals *totals)
{
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        put_number(object, outcome_heading(outcome), totals->outcomes[outcome]);
    put_seconds(object, "saved_seconds", totals->saved_ns);
    put_seconds(object, "spent_seconds", totals->spent_ns);
}
