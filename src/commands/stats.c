#include <inttypes.h>

#include "catalog/catalog.h"
#include "catalog/events.h"
#include "catalog/selection.h"
#include "cli/arguments.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "jobs/queue.h"
#include "remote/state.h"
#include "worker/ledger.h"

static const char help[] =
    "usage: clcc stats [--application NAME] [--zero]\n"
    "\n"
    "Shows the look-ups by outcome, reason and application, the compile time that hits\n"
    "have saved, the processor time that jobs have cost, the cache's size, and the jobs that\n"
    "wait for a worker or were dropped. With a remote, also its hits and errors, and the\n"
    "cause of the latest.\n"
    "\n"
    "  --application NAME   only for the applications with this in their name\n"
    "  -z, --zero           then start counting anew\n"
    "\n"
    "Example: clcc stats --json\n";

enum {
    APPLICATIONS_SHOWN = 10
};

struct dropped {
    struct digest key;
    const char *why;
};

struct totals {
    const struct selection *only; /* the files to count; NULL for all */
    application_list applications;
    event_list sums;
    struct journal_totals all;
    uint64_t entries;
    uint64_t logs; /* records of failed and uncached builds */
    uint64_t bytes;
    uint64_t jobs;
    uint64_t to_push;
    VEC(struct dropped) dropped;
    struct ledger worker;
    bool is_paused;
    bool has_trouble;
    struct remote_state trouble;
};

static bool count_item(const struct item *item, void *data)
{
    struct totals *totals = data;
    struct file_status status;
    if (totals->only && !selection_holds(totals->only, item))
        return true;
    if (file_link_status(item->path, &status) && status.kind == FILE_REGULAR) {
        totals->bytes += status.stamp.size;
        totals->entries += item->kind == ITEM_ENTRY;
        totals->logs += item->kind == ITEM_FAILED || item->kind == ITEM_UNCACHED;
        totals->jobs += item->kind == ITEM_JOB;
        totals->to_push += item->kind == ITEM_PUSH;
    }
    const struct drop drop =
        item->kind == ITEM_DROPPED ? jobs_last_drop(tool_cache_dir(), item->key) : (struct drop){0};
    if (drop.recent)
        TOOL_PUSH(&totals->dropped, (struct dropped){item->key, tool_printf("%s", drop.why.text)});
    return true;
}

static uint64_t count_of(const struct totals *totals, enum reason reason)
{
    uint64_t count = 0;
    VEC_EACH(sum, &totals->sums)
        count += reason_named(sum->reason) == reason ? sum->count : 0;
    return count;
}

static uint64_t remote_errors(const struct totals *totals)
{
    return count_of(totals, REASON_REMOTE_ERROR) + count_of(totals, REASON_REMOTE_REFUSED);
}

static void print_remote(const struct totals *totals)
{
    printf("%-24s %s%s\n", "remote",
           escaped(setting_shown(&tool_cache()->settings, &tool.arena, SETTING_REMOTE)),
           totals->is_paused ? " (left alone for now)" : "");
    printf("  %-22s %" PRIu64 "\n", "hits", count_of(totals, REASON_REMOTE));
    printf("  %-22s %" PRIu64 "\n", "errors", remote_errors(totals));
    if (totals->to_push)
        printf("  %-22s %" PRIu64 "\n", "entries to push", totals->to_push);
    if (totals->has_trouble)
        printf("  %-22s %s: %s\n", "latest error", format_ago(totals->trouble.time_ns),
               escaped(totals->trouble.text));
}

static json_t *remote_json(const struct totals *totals)
{
    json_t *object = json_object();
    put_text(object, "url", setting_shown(&tool_cache()->settings, &tool.arena, SETTING_REMOTE));
    put_number(object, "hits", count_of(totals, REASON_REMOTE));
    put_number(object, "errors", remote_errors(totals));
    put_number(object, "to_push", totals->to_push);
    put(object, "paused", json_boolean(totals->is_paused));
    put_text(object, "last_error", totals->has_trouble ? totals->trouble.text : "");
    put_text(object, "last_error_time",
             totals->has_trouble ? format_time(totals->trouble.time_ns) : "");
    return object;
}

static void print_applications(const application_list *applications)
{
    if (applications->count)
        printf("%-24s %zu\n", "applications", applications->count);
    for (size_t i = 0; i < applications->count && i < APPLICATIONS_SHOWN; i++) {
        const struct application_totals *each = &applications->at[i];
        printf("  %-22s %s; %s saved\n", escaped(each->name), format_outcomes(&each->totals),
               format_duration(each->totals.saved_ns));
    }
    if (applications->count > APPLICATIONS_SHOWN)
        printf("  and %zu more (see --json)\n", applications->count - APPLICATIONS_SHOWN);
}

static void print_totals(const struct totals *totals, uint64_t limit)
{
    uint64_t look_ups = 0;
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        look_ups += totals->all.outcomes[outcome];

    printf("%-24s %s\n", "cache", escaped(tool_cache_dir()));
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf("%-24s %" PRIu64, outcome_heading(outcome), totals->all.outcomes[outcome]);
        if (outcome == OUTCOME_HIT && look_ups)
            printf(" (%.0f%%)", 100.0 * (double)totals->all.outcomes[outcome] / (double)look_ups);
        putchar('\n');
        VEC_EACH(sum, &totals->sums)
            if (sum->outcome == outcome && *sum->reason)
                printf("  %-22s %" PRIu64 "\n", escaped(sum->reason), sum->count);
    }
    printf("%-24s %s\n", "compile time saved", format_duration(totals->all.saved_ns));
    printf("%-24s %s\n", "compile time spent", format_duration(totals->all.spent_ns));
    printf("%-24s %s, for %s\n", "worker's processor time",
           format_duration(totals->worker.processor_ns),
           plural(totals->worker.done, "job", "jobs"));
    printf("%-24s %" PRIu64 "\n", "entries", totals->entries);
    printf("%-24s %" PRIu64 "\n", "logs without a binary", totals->logs);
    printf("%-24s %" PRIu64 "\n", "pending jobs", totals->jobs);
    if (totals->worker.discarded)
        printf("%-24s %" PRIu64 ", since too many were waiting\n", "discarded jobs",
               totals->worker.discarded);
    if (totals->dropped.count)
        printf("%-24s %zu\n", "dropped jobs", totals->dropped.count);
    VEC_EACH(job, &totals->dropped)
        printf("  %-22s %s\n", format_key(job->key), escaped(job->why));
    printf("%-24s %s%s\n", "size", format_size(totals->bytes),
           limit ? tool_printf(" of %s", format_size(limit)) : "");
    if (remote_is_set(tool_cache()))
        print_remote(totals);
    print_applications(&totals->applications);
}

static json_t *totals_json(const struct totals *totals, uint64_t limit)
{
    json_t *document = json_object();
    put_text(document, "cache", tool_cache_dir());
    put_totals(document, &totals->all);
    put_number(document, "portable_hits", count_of(totals, REASON_PORTABLE));
    json_t *reasons = put_object(document, "reasons");
    for (enum outcome outcome = OUTCOME_MISS; outcome < OUTCOME_COUNT; outcome++) {
        json_t *counts = put_object(reasons, outcome_heading(outcome));
        VEC_EACH(sum, &totals->sums)
            if (sum->outcome == outcome)
                put_number(counts, escaped(sum->reason), sum->count);
    }
    put_seconds(document, "worker_seconds", totals->worker.processor_ns);
    put_number(document, "done_jobs", totals->worker.done);
    put_number(document, "discarded_jobs", totals->worker.discarded);
    put_number(document, "entries", totals->entries);
    put_number(document, "logs", totals->logs);
    put_number(document, "pending_jobs", totals->jobs);
    json_t *dropped = put_array(document, "dropped_jobs");
    VEC_EACH(job, &totals->dropped) {
        json_t *object = append_object(dropped);
        put_text(object, "key", digest_hex(job->key).text);
        put_text(object, "reason", job->why);
    }
    put_number(document, "size", totals->bytes);
    put_number(document, "max_size", limit);
    put(document, "remote", remote_is_set(tool_cache()) ? remote_json(totals) : json_null());
    json_t *applications = put_array(document, "applications");
    VEC_EACH(each, &totals->applications) {
        json_t *object = append_object(applications);
        put_text(object, "name", each->name);
        put_totals(object, &each->totals);
    }
    return document;
}

static const struct selection *files_of(const char *application)
{
    struct selection *selection = tool_alloc(sizeof *selection);
    stored_list all = {0};
    catalog_read(tool_cache_dir(), "", &all);
    VEC_EACH(stored, &all)
        if (application_matches(stored->meta.application, application))
            selection_add(selection, stored->key, stored->kind);
    return selection;
}

/* Forgets what has been counted in the totals. */
static void start_anew(const struct totals *totals)
{
    const char *dir = tool_cache_dir_to_change();
    struct error error;
    if (!totals->only &&
        !(journal_clear(dir, &error) && remote_state_clear(dir, &error) && ledger_clear(&error)))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    VEC_EACH(each, &totals->applications)
        if (totals->only && !journal_forget(dir, each->name, &error))
            die(EXIT_ENVIRONMENT, "%s", error.text);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {{"application", required_argument, NULL, OPTION_OWN},
                                          {"zero", no_argument, NULL, 'z'},
                                          COMMON_OPTIONS};
    const char *application = NULL;
    bool zero = false;
    for (int option; (option = next_option(argc, argv, "z", names)) != -1;) {
        if (option == 'z')
            zero = true;
        else
            application = parse_application(optarg);
    }
    expect_operands(argc, argv, 0, 0, "");

    struct totals totals = {.only = application ? files_of(application) : NULL,
                            .sums = events_read(application),
                            .worker = ledger_read()};
    struct error error;
    struct cause pause;
    totals.has_trouble = remote_last_trouble(tool_cache(), &totals.trouble);
    totals.is_paused = remote_is_paused(tool_cache(), &pause);
    totals.applications = events_by_application(&totals.sums);
    journal_sum(&totals.sums);
    totals.all = journal_totals(&totals.sums);
    if (!store_walk(tool_cache_dir(), "", count_item, &totals, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    if (zero)
        start_anew(&totals);

    const uint64_t limit = tool_cache()->settings.value[SETTING_MAX_SIZE].number;
    if (tool.json)
        print_json(totals_json(&totals, limit));
    else
        print_totals(&totals, limit);
    return EXIT_DONE;
}

const struct command command_stats = {"stats", "show hits, misses, size and time saved", help, run};
