/* The hidden command that applications start: see build/worker.h. */

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <unistd.h>

#include "base/lock.h"
#include "build/worker.h"
#include "commands/commands.h"
#include "queue/queue.h"
#include "store/jobs.h"

/* Not the lowest priority: that would starve it beside an application that uses every core. */
#define NICENESS 10
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

static void step_back(void)
{
    if (getpriority(PRIO_PROCESS, 0) < NICENESS)
        setpriority(PRIO_PROCESS, 0, NICENESS);
    /* Where the kernel shares out time by session, this one's own share must shrink. */
    const int fd = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        file_write_fd(fd, span_of(TEXT_OF(NICENESS)));
        close(fd);
    }
}

static enum exit_status detach(struct work_options *options)
{
    /* Taken before the application goes on, so that its next miss starts no second worker. */
    options->lock = jobs_open_lock(tool_cache_dir());
    const enum lock_state state = lock_try(options->lock, JOBS_WORKER_LOCK);
    if (state != LOCK_FREE)
        return state == LOCK_TAKEN ? EXIT_DONE : EXIT_ENVIRONMENT;
    const pid_t worker = fork();
    if (worker != 0)
        _exit(worker > 0 ? EXIT_DONE : EXIT_ENVIRONMENT);
    step_back();
    options->background = true;
    queue_run(options);
    return EXIT_DONE;
}

static enum exit_status run(int argc, char **argv)
{
    struct digest key;
    if (argc < 2 || argv[1][0] != '/' || (argc > 2 && !digest_parse(span_of(argv[2]), &key)))
        die(EXIT_USAGE, WORK_COMMAND " is for clcc's own use");
    tool_close_inherited();
    tool.cache_dir = argv[1];
    /* The application's folder may be on a disk that is to be unmounted. */
    if (chdir("/") != 0)
        return EXIT_ENVIRONMENT;

    struct work_options options = work_defaults();
    options.processes = 1;
    options.polite = true;
    if (argc == 2)
        return detach(&options);
    options.only = &key;
    queue_run(&options);
    return EXIT_DONE;
}

const struct command command_work = {.name = WORK_COMMAND, .help = "", .run = run};
