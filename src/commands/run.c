#include <errno.h>
#include <stdlib.h>

#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "explain/summary.h"
#include "jobs/queue.h"
#include "machine/loader.h"
#include "os/clock.h"
#include "os/self.h"
#include "os/tool/signals.h"
#include "remote/push_queue.h"
#include "store/application.h"
#include "worker/worker.h"

static const char help[] =
    "usage: clcc run [--wait] [--summary] [--] COMMAND [ARGUMENT]...\n"
    "\n"
    "Runs a command, and its children, with their OpenCL source builds served from the cache.\n"
    "The status is the command's own; 125 if clcc fails, 126 if the command cannot be run, and\n"
    "127 if it is not found.\n"
    "\n"
    "  --wait      at the end, do the jobs that the command has left: for container builds and\n"
    "              batch jobs, where a worker left behind would be killed\n"
    "  --summary   at the end, print hits, misses with their reasons, and the time saved to "
    "stderr\n"
    "\n"
    "Example: clcc run --summary -- ffmpeg -init_hw_device opencl -i in.mkv out.mkv\n";

enum {
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

static _Noreturn void become(char **command)
{
    command_exec(command);
    const int error = errno;
    complain("cannot run %s: %s", command[0], strerror(error));
    _Exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void report_job(const struct report_row *row, void *data)
{
    (void)data;
    if (row->outcome == TASK_DROPPED)
        complain("warning: the job %s was dropped: %s", format_key(row->key), row->detail);
}

/* Trouble with the cache does not change the command's status. */
static void do_jobs(const char *run)
{
    const struct cache *cache = tool_cache();
    if (cache->no_writing.reason != REASON_NONE ||
        !file_allows(tool_printf("%s/" STORE_FOLDER "/" STORE_JOBS, cache->dir),
                     MAY_READ | MAY_WRITE))
        return;
    struct work_options options = work_defaults();
    struct cause cause;
    options.report = report_job;
    options.run = run;
    if (cache_can_store(cache, &cause))
        worker_do_jobs(&options);
    else
        complain("warning: %s", cause.text);
    push_queue_run();
    worker_await_end();
}

static enum exit_status run(int argc, char **argv)
{
    enum {
        SUMMARY = OPTION_OWN,
        WAIT
    };
    static const struct option names[] = {
        {"summary", no_argument, NULL, SUMMARY}, {"wait", no_argument, NULL, WAIT}, COMMON_OPTIONS};
    bool summary = false;
    bool wait = false;
    tool.failure_status = STATUS_OWN_FAILURE;
    for (int option; (option = next_option(argc, argv, "+", names)) != -1;) {
        summary |= option == SUMMARY;
        wait |= option == WAIT;
    }
    expect_operands(argc, argv, 1, argc, "the command to run");

    set_up_layer();
    const char *id = tool_printf("%llu", (unsigned long long)clock_wall_ns());
    need_memory(variable_set(RUN_VARIABLE, id) &&
                (!wait || variable_set(WAITING_RUN_VARIABLE, id)));
    if (!summary && !wait)
        become(argv + optind);

    if (summary)
        summary_begin();
    if (wait)
        worker_keep_all_jobs();
    struct command_end end;
    if (!command_supervise(become, argv + optind, &end))
        die(EXIT_ENVIRONMENT, "cannot start %s: %s", argv[optind], strerror(errno));
    if (summary)
        summary_print(&end);
    if (wait && !signal_is_stop(end.signal))
        do_jobs(id);
    /* End as the command did, so that a shell sees the same. */
    if (!end.signal)
        exit(end.status);
    scratch_remove();
    signal_end_process(end.signal);
}

const struct command command_run = {"run", "run any application with its builds cached", help, run};
