/* The hidden command that applications start: see jobs/spawn.h. */

#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "jobs/queue.h"
#include "jobs/spawn.h"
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

/* Does one job while the application waits. The application keeps the deadline. */
static enum exit_status do_one(struct work_options *options, enum work_manner manner)
{
    /* The processes that a killed child leaves behind must not become the application's children.
     */
    background_adopt_orphans();
    options->is_awaited = true;
    options->early = manner == WORK_EARLY;
    options->file = manner == WORK_GIVEN ? PATH_OF_DESCRIPTOR(0) : NULL;
    worker_do_jobs(options);
    background_await_orphans(ORPHAN_MS);
    return EXIT_DONE;
}

static enum work_manner manner_named(const char *name)
{
    enum work_manner manner = WORK_QUEUED;
    while (manner < WORK_MANNER_COUNT && strcmp(name, work_manner_names[manner]) != 0)
        manner++;
    return manner;
}

static enum exit_status run(int argc, char **argv)
{
    struct digest key;
    const enum work_manner manner = argc == 2   ? WORK_ALL
                                    : argc == 4 ? manner_named(argv[3])
                                                : WORK_MANNER_COUNT;
    if (manner == WORK_MANNER_COUNT || argv[1][0] != '/' ||
        (manner != WORK_ALL && !digest_parse(span_of(argv[2]), &key)))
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
    options.only = manner == WORK_ALL ? NULL : &key;
    return manner == WORK_ALL || manner == WORK_AHEAD ? detach(&options) : do_one(&options, manner);
}

const struct command command_work = {.name = WORK_COMMAND, .help = "", .run = run};
