#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "build/build.h"
#include "commands/commands.h"
#include "layer_setup.h"
#include "print.h"
#include "queue/marks.h"
#include "queue/queue.h"
#include "scratch.h"

static const char help[] =
    "usage: clcc run [--wait] [--summary] [--] COMMAND [ARGUMENT]...\n"
    "\n"
    "Runs a command, and its children, with their OpenCL source builds served from the cache.\n"
    "The status is the command's own; 125 if clcc fails, 126 if the command cannot be run, and\n"
    "127 if it is not found.\n"
    "\n"
    "  --wait      at the end, do the pending jobs, as 'clcc warm' does: for container builds and\n"
    "              batch jobs, where a worker left behind would be killed\n"
    "  --summary    at the end, print hits, misses and the time saved to stderr\n"
    "\n"
    "Example: clcc run --summary -- ffmpeg -init_hw_device opencl -i in.mkv out.mkv\n";

enum {
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

static _Noreturn void become(char **command)
{
    execvp(command[0], command);
    const int error = errno;
    complain("cannot run %s: %s", command[0], strerror(error));
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* Passes signals on until the child ends. Those from the terminal have reached it already. */
static int wait_for(pid_t child, const sigset_t *signals)
{
    for (;;) {
        siginfo_t info;
        int status = 0;
        const int number = sigwaitinfo(signals, &info);
        if (number == SIGCHLD && waitpid(child, &status, WNOHANG) == child)
            return status;
        if (number > 0 && number != SIGCHLD && info.si_code <= 0 && info.si_pid != child)
            kill(child, number);
    }
}

static int run_as_child(char **command)
{
    sigset_t signals;
    sigset_t before;
    sigfillset(&signals);
    /* Job control must stop this process too. */
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*const inherited)(int) = signal(SIGCHLD, SIG_DFL);

    const pid_t child = fork();
    if (child < 0)
        die(EXIT_ENVIRONMENT, "cannot start %s: %s", command[0], strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command);
    }
    const int status = wait_for(child, &signals);
    /* What the terminal sent to both was the child's to act on. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static void print_summary(const char *dir)
{
    event_list events = {0};
    struct error error;
    if (!journal_read(dir, &tool.arena, &events, &error))
        complain("%s", error.text);
    const struct journal_totals totals = journal_totals(&events);
    const uint64_t *counts = totals.outcomes;
    if (events.count == 0)
        complain("no source build reached the layer: the command made none, or uses an OpenCL "
                 "loader of its own");
    else
        complain("%s, %s%s%s; %s of compiling saved", plural(counts[OUTCOME_HIT], "hit", "hits"),
                 plural(counts[OUTCOME_MISS], "miss", "misses"),
                 counts[OUTCOME_UNCACHED]
                     ? tool_printf(", %s", plural(counts[OUTCOME_UNCACHED], "uncached", "uncached"))
                     : "",
                 counts[OUTCOME_FAILED]
                     ? tool_printf(", %s", plural(counts[OUTCOME_FAILED], "failed", "failed"))
                     : "",
                 format_duration(totals.saved_ns));
}

static bool was_told_to_stop(int status)
{
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM ||
                                   WTERMSIG(status) == SIGHUP);
}

static void report_job(const struct work_report *work, void *data)
{
    (void)data;
    if (work->outcome == WORK_DROPPED)
        complain("warning: the job %s was dropped: %s", format_key(work->key), work->detail);
}

/* Trouble with the cache does not change the command's status. */
static void do_jobs(void)
{
    const struct cache *cache = tool_cache();
    if (cache->no_writing.reason != REASON_NONE ||
        access(tool_printf("%s/" STORE_FOLDER "/" STORE_JOBS, cache->dir), R_OK | W_OK) != 0)
        return;
    struct work_options options = work_defaults();
    struct cause cause;
    options.report = report_job;
    if (cache_can_store(cache, &cause))
        queue_run(&options);
    else
        complain("warning: %s", cause.text);
    marks_push();
    queue_await_worker();
}

/* Ends as the child did, so that a shell sees the same. */
static _Noreturn void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        scratch_remove();
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    exit(WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));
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
    if (!summary && !wait)
        become(argv + optind);

    /* The run's own journal: the cache's also counts other applications. */
    struct error error;
    if (summary && !store_prepare(scratch_folder(), &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    need_memory(!summary || setenv(SUMMARY_VARIABLE, scratch_folder(), 1) == 0);
    const int status = run_as_child(argv + optind);
    if (summary)
        print_summary(scratch_folder());
    if (wait && !was_told_to_stop(status))
        do_jobs();
    end_like(status);
}

const struct command command_run = {"run", "run any application with its builds cached", help, run};
