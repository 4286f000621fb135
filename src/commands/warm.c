#include "catalog/catalog.h"
#include "cli/arguments.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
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
    "  -j, --jobs N        run N compilers at once (default: up to one per processor)\n"
    "  --timeout SECONDS   give up on a compiler after this long (default: 1800)\n"
    "  -q, --quiet         print only what was skipped or has failed\n"
    "\n"
    "Example: clcc warm --rebuild\n";

enum {
    DEFAULT_DAYS = 30
};

static void report(const struct report_row *row, void *reporter)
{
    report_row(reporter, row);
}

static uint64_t count_unskipped(const struct reporter *reporter)
{
    uint64_t count = 0;
    for (enum task_outcome outcome = 0; outcome < TASK_OUTCOME_COUNT; outcome++)
        count += outcome == TASK_SKIPPED ? 0 : reporter->counts[outcome];
    return count;
}

/* Returns false if there were entries, and all were skipped. */
static bool rebuild_any(const struct reporter *reporter, const struct work_options *options,
                        uint64_t max_age_ns)
{
    const uint64_t skipped = reporter->counts[TASK_SKIPPED];
    const uint64_t others = count_unskipped(reporter);
    worker_rebuild(options, max_age_ns);
    return reporter->counts[TASK_SKIPPED] == skipped || count_unskipped(reporter) > others;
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
    struct reporter reporter = {.columns = columns_of_jobs};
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
        reporter.quiet |= option == 'q';
    }
    expect_operands(argc, argv, 0, 0, "");
    if (has_age && !rebuild)
        die_usage("--max-age goes with --rebuild");

    tool_cache_dir_to_change();
    options.report = report;
    options.data = &reporter;
    worker_do_jobs(&options);
    const bool is_in_vain = rebuild && !rebuild_any(&reporter, &options, max_age_ns);
    push_queue_run();
    worker_await_end();
    report_end(&reporter, tool.json ? json_object() : NULL, 0);
    if (is_in_vain)
        complain("nothing was rebuilt: every entry was skipped");
    return is_in_vain || reporter.counts[TASK_FAILED] || reporter.counts[TASK_UNCACHED] ||
                   reporter.counts[TASK_DROPPED]
               ? EXIT_FAILED
               : EXIT_DONE;
}

const struct command command_warm = {"warm", "finish pending jobs; rebuild for new drivers", help,
                                     run};
