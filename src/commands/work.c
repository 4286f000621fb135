/* The hidden command that applications start: see jobs/worker.h. */

#include "base/record.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "jobs/queue.h"
#include "jobs/worker.h"
#include "os/folder.h"
#include "os/lock.h"
#include "os/tool/background.h"
#include "os/tool/files.h"
#include "worker/look_ahead.h"

enum {
    ORPHAN_MS = 2000
};

/* The lock is taken while the application still waits, so that its next miss does not start a
 * second process for the same work. */
static enum exit_status detach(struct work_options *options)
{
    options->lock = jobs_open_lock(tool_cache_dir());
    const enum lock_state state =
        lock_try(options->lock, options->only ? jobs_lock_byte(*options->only) : JOBS_WORKER_LOCK);
    if (state != LOCK_FREE)
        return state == LOCK_TAKEN ? EXIT_DONE : EXIT_ENVIRONMENT;
    if (options->only)
        look_ahead_begin(options);
    if (!background_detach())
        return EXIT_ENVIRONMENT;
    background_lower_priority();
    options->background = true;
    if (options->only)
        look_ahead_run(options, PATH_OF_DESCRIPTOR(0));
    else
        worker_do_jobs(options);
    return EXIT_DONE;
}

/* Does one job while the application waits. A job that is not in the cache comes as stdin. */
static enum exit_status do_one(struct work_options *options, bool from_stdin)
{
    /* The processes that a killed child leaves behind must not become the application's children.
     */
    background_adopt_orphans();
    bool done = true;
    if (from_stdin)
        done = worker_do_file(options, PATH_OF_DESCRIPTOR(0));
    else
        worker_do_jobs(options);
    background_await_orphans(ORPHAN_MS);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run(int argc, char **argv)
{
    struct digest key;
    uint64_t seconds = 0;
    if (argc < 2 || argv[1][0] != '/' || (argc > 2 && !digest_parse(span_of(argv[2]), &key)) ||
        (argc > 3 && !parse_number(span_of(argv[3]), &seconds)))
        die(EXIT_USAGE, WORK_COMMAND " is for clcc's own use");
    background_leave_application();
    tool.cache_dir = argv[1];
    folder_never_create(tool_printf("%s/" STORE_FOLDER, tool_cache_dir()));
    /* The application's folder may be on a disk that is to be unmounted. */
    if (!folder_enter("/"))
        return EXIT_ENVIRONMENT;

    struct work_options options = work_defaults();
    options.processes = 1;
    options.polite = true;
    options.only = argc > 2 ? &key : NULL;
    if (argc == 2 || (argc > 4 && strcmp(argv[4], WORK_AHEAD) == 0))
        return detach(&options);
    if (seconds)
        options.timeout_ns = seconds * NS_PER_SECOND;
    options.early = argc > 4 && strcmp(argv[4], WORK_EARLY) == 0;
    return do_one(&options, argc > 4 && !options.early);
}

const struct command command_work = {.name = WORK_COMMAND, .help = "", .run = run};
