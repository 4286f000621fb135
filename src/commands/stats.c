#include <inttypes.h>

#include "build/remote.h"
#include "catalog.h"
#include "commands/commands.h"
#include "print.h"
#include "store/jobs.h"

static const char help[] =
    "usage: clcc stats [--zero]\n"
    "\n"
    "Shows the look-ups of all applications by outcome and reason, the compile time that hits\n"
    "have saved, the cache's size, and the jobs that wait for a worker or were dropped. With\n"
    "a remote, also its hits and errors, and the cause of the latest.\n"
    "\n"
    "  -z, --zero   then start counting anew\n"
    "\n"
    "Example: clcc stats --json\n";

struct dropped {
    struct digest key;
    const char *why;
};

struct totals {
    event_list sums;
    struct journal_totals all;
    uint64_t entries;
    uint64_t logs; /* records of failed and uncached builds */
    uint64_t bytes;
    uint64_t jobs;
    uint64_t marks;
    VEC(struct dropped) dropped;
    bool is_paused;
    bool has_trouble;
    struct remote_state trouble;
};

static const char *const headings[OUTCOME_COUNT] = {"hits", "misses", "uncached", "failed"};

static bool count_item(const struct item *item, void *data)
{
    struct totals *totals = data;
    struct stat status;
    if (lstat(item->path, &status) == 0 && S_ISREG(status.st_mode)) {
        totals->bytes += (uint64_t)status.st_size;
        totals->entries += item->kind == ITEM_ENTRY;
        totals->logs += item->kind == ITEM_FAILED || item->kind == ITEM_UNCACHED;
        totals->jobs += item->kind == ITEM_JOB;
        totals->marks += item->kind == ITEM_MARK;
    }
    struct error why;
    if (item->kind == ITEM_DROPPED && jobs_were_dropped(tool_cache_dir(), item->key, &why))
        TOOL_PUSH(&totals->dropped, (struct dropped){item->key, tool_printf("%s", why.text)});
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
    if (totals->marks)
        printf("  %-22s %" PRIu64 "\n", "entries to push", totals->marks);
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
    put_number(object, "to_push", totals->marks);
    put(object, "paused", json_boolean(totals->is_paused));
    put_text(object, "last_error", totals->has_trouble ? totals->trouble.text : "");
    put_text(object, "last_error_time",
             totals->has_trouble ? format_time(totals->trouble.time_ns) : "");
    return object;
}

static void print_totals(const struct totals *totals, uint64_t limit)
{
    uint64_t look_ups = 0;
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        look_ups += totals->all.outcomes[outcome];

    printf("%-24s %s\n", "cache", escaped(tool_cache_dir()));
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf("%-24s %" PRIu64, headings[outcome], totals->all.outcomes[outcome]);
        if (outcome == OUTCOME_HIT && look_ups)
            printf(" (%.0f%%)", 100.0 * (double)totals->all.outcomes[outcome] / (double)look_ups);
        putchar('\n');
        VEC_EACH(sum, &totals->sums)
            if (sum->outcome == outcome && *sum->reason)
                printf("  %-22s %" PRIu64 "\n", escaped(sum->reason), sum->count);
    }
    printf("%-24s %s\n", "compile time saved", format_duration(totals->all.saved_ns));
    printf("%-24s %s\n", "compile time spent", format_duration(totals->all.spent_ns));
    printf("%-24s %" PRIu64 "\n", "entries", totals->entries);
    printf("%-24s %" PRIu64 "\n", "logs without a binary", totals->logs);
    printf("%-24s %" PRIu64 "\n", "pending jobs", totals->jobs);
    if (totals->dropped.count)
        printf("%-24s %zu\n", "dropped jobs", totals->dropped.count);
    VEC_EACH(job, &totals->dropped)
        printf("  %-22s %s\n", format_key(job->key), escaped(job->why));
    printf("%-24s %s%s\n", "size", format_size(totals->bytes),
           limit ? tool_printf(" of %s", format_size(limit)) : "");
    if (remote_is_set(tool_cache()))
        print_remote(totals);
}

static json_t *totals_json(const struct totals *totals, uint64_t limit)
{
    json_t *document = json_object();
    put_text(document, "cache", tool_cache_dir());
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        put_number(document, headings[outcome], totals->all.outcomes[outcome]);
    json_t *reasons = put_object(document, "reasons");
    for (enum outcome outcome = OUTCOME_MISS; outcome < OUTCOME_COUNT; outcome++) {
        json_t *counts = put_object(reasons, headings[outcome]);
        VEC_EACH(sum, &totals->sums)
            if (sum->outcome == outcome)
                put_number(counts, escaped(sum->reason), sum->count);
    }
    put_seconds(document, "saved_seconds", totals->all.saved_ns);
    put_seconds(document, "spent_seconds", totals->all.spent_ns);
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
    return document;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {{"zero", no_argument, NULL, 'z'}, COMMON_OPTIONS};
    bool zero = false;
    while (next_option(argc, argv, "z", names) != -1)
        zero = true;
    expect_operands(argc, argv, 0, 0, "");

    struct totals totals = {.sums = catalog_events()};
    struct error error;
    struct cause pause;
    totals.has_trouble = remote_last_trouble(tool_cache(), &totals.trouble);
    totals.is_paused = remote_is_paused(tool_cache(), &pause);
    journal_sum(&totals.sums);
    totals.all = journal_totals(&totals.sums);
    if (!store_walk(tool_cache_dir(), "", count_item, &totals, &error) ||
        (zero && !(journal_clear(tool_cache_dir_to_change(), &error) &&
                   remote_state_clear(tool_cache_dir(), &error))))
        die(EXIT_ENVIRONMENT, "%s", error.text);

    const uint64_t limit = tool_cache()->settings.value[SETTING_MAX_SIZE].number;
    if (tool.json)
        print_json(totals_json(&totals, limit));
    else
        print_totals(&totals, limit);
    return EXIT_DONE;
}

const struct command command_stats = {"stats", "show hits, misses, size and time saved", help, run};
