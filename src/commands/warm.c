#include "catalog/catalog.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "cli/values.h"
#include "commands/commands.h"
#include "os/clock.h"
#include "remote/push_queue.h"
#include "worker/worker.h"

static const char help[] =
    "usage: clcc warm [--rebuild] [OPTION]...\n"
    "\n"
    "Does the jobs that applications have left for a worker, and returns when all are done.\n"
    "\n"
    "  --rebuild           then compile recently used programs for today's drivers, so that no\n"
    "                      application waits after an upgrade\n"
    "  --max-age AGE       how recently: 12h, 30d (the default)\n"
    "  -j, --jobs N        run N compilers at once (default: one per processor)\n"
    "  --timeout SECONDS   give up on a compiler after this long (default: 1800)\n"
    "  -q, --quiet         print only what was skipped or has failed\n"
    "\n"
    "Example: clcc warm --rebuild\n";

enum {
    DEFAULT_DAYS = 30
};

struct session {
    bool quiet;
    uint64_t counts[WORK_OUTCOME_COUNT];
    json_t *results;
};

static const char *const words[WORK_OUTCOME_COUNT] = {"stored",  "finished", "cached",
                                                      "skipped", "failed",   "dropped"};

static void report(const struct work_report *work, void *data)
{
    struct session *session = data;
    const struct meta *meta = work->meta;
    const char *name = meta_label(meta);
    session->counts[work->outcome]++;
    if (*work->detail)
        complain("%s on %s: %s: %s", name, work->device, words[work->outcome], work->detail);
    if (tool.json) {
        json_t *object = append_object(session->results);
        put_text(object, "outcome", words[work->outcome]);
        put_text(object, "detail", work->detail);
        put_text(object, "key", digest_hex(work->key).text);
        put_text(object, "file", meta->name);
        put_text(object, "application", meta->application);
        put_text(object, "device", work->device);
        put_seconds(object, "seconds", work->elapsed_ns);
    } else if (!session->quiet) {
        printf("%-8s  %s  %8s  %s\n", words[work->outcome], format_key(work->key),
               work->elapsed_ns ? format_duration(work->elapsed_ns) : "", escaped(name));
    }
}

static void report_totals(const struct session *session)
{
    if (tool.json) {
        json_t *document = json_object();
        put(document, "results", session->results);
        json_t *totals = put_object(document, "totals");
        for (enum work_outcome outcome = 0; outcome < WORK_OUTCOME_COUNT; outcome++)
            put_number(totals, words[outcome], session->counts[outcome]);
        print_json(document);
    } else if (!session->quiet) {
        const char *counts = format_counts(session->counts, words, WORK_OUTCOME_COUNT);
        puts(*counts ? counts : "no job is pending");
    }
}

static uint64_t count_unskipped(const struct session *session)
{
    uint64_t count = 0;
    for (enum work_outcome outcome = 0; outcome < WORK_OUTCOME_COUNT; outcome++)
        count += outcome == WORK_SKIPPED ? 0 : session->counts[outcome];
    return count;
}

/* Returns false if there were entries, and all were skipped. */
static bool rebuild_any(const struct session *session, const struct work_options *options,
                        uint64_t max_age_ns)
{
    const uint64_t skipped = session->counts[WORK_SKIPPED];
    const uint64_t others = count_unskipped(session);
    worker_rebuild(options, max_age_ns);
    return session->counts[WORK_SKIPPED] == skipped || count_unskipped(session) > others;
}

static enum exit_status run(int argc, char **argv)
{
    enum {
        REBUILD = OPTION_OWN,
        MAX_AGE,
        TIMEOUT
    };
    static const struct option names[] = {
        {"rebuild", no_argument, NULL, REBUILD}, {"max-age", required_argument, NULL, MAX_AGE},
        {"jobs", required_argument, NULL, 'j'},  {"timeout", required_argument, NULL, TIMEOUT},
        {"quiet", no_argument, NULL, 'q'},       COMMON_OPTIONS};
    struct session session = {0};
    struct work_options options = work_defaults();
    uint64_t max_age_ns = DEFAULT_DAYS * NS_PER_SECOND * 24 * 3600;
    bool rebuild = false;
    bool has_age = false;
    for (int option; (option = next_option(argc, argv, "j:q", names)) != -1;) {
        if (option == MAX_AGE)
            max_age_ns = parse_duration(optarg);
        else if (option == 'j')
            options.processes = parse_jobs(optarg);
        else if (option == TIMEOUT)
            options.timeout_ns = parse_timeout(optarg);
        has_age |= option == MAX_AGE;
        rebuild |= option == REBUILD;
        session.quiet |= option == 'q';
    }
    expect_operands(argc, argv, 0, 0, "");
    if (has_age && !rebuild)
        die_usage("--max-age goes with --rebuild");

    tool_cache_dir_to_change();
    session.results = tool.json ? json_array() : NULL;
    options.report = report;
    options.data = &session;
    worker_do_jobs(&options);
    const bool is_in_vain = rebuild && !rebuild_any(&session, &options, max_age_ns);
    push_queue_run();
    worker_await_end();
    report_totals(&session);
    if (is_in_vain)
        complain("nothing was rebuilt: every entry was skipped");
    return is_in_vain || session.counts[WORK_FAILED] || session.counts[WORK_DROPPED] ? EXIT_FAILED
                                                                                     : EXIT_DONE;
}

const struct command command_warm = {"warm", "finish pending jobs; rebuild for new drivers", help,
                                     run};
