#include "os/tool/background.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/retry.h"

enum {
    /* Not the lowest priority, which would starve beside an application that uses every core. */
    NICENESS = 10,
    FIRST_TO_BE_KILLED = 1000
};

void background_leave_application(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
        return;
#endif
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *file; open_files && (file = readdir(open_files));) {
        const long fd = strtol(file->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(open_files))
            close((int)fd);
    }
    if (open_files)
        closedir(open_files);
}

static void write_process_setting(const char *path, int value)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "%d", value);
        close(fd);
    }
}

bool background_become_child(int channel)
{
    if (fcntl(channel, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    write_process_setting("/proc/self/oom_score_adj", FIRST_TO_BE_KILLED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return true;
}

bool background_detach(void)
{
    const pid_t copy = fork();
    if (copy > 0)
        _exit(0);
    return copy == 0;
}

void background_lower_priority(void)
{
    if (getpriority(PRIO_PROCESS, 0) < NICENESS)
        setpriority(PRIO_PROCESS, 0, NICENESS);
    /* Where the kernel shares out time by session, this session's share must shrink too. */
    write_process_setting("/proc/self/autogroup", NICENESS);
    write_process_setting("/proc/self/oom_score_adj", FIRST_TO_BE_KILLED);
}

static uint64_t time_used_ns(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

uint64_t background_time_used_ns(void)
{
    return time_used_ns(RUSAGE_SELF) + time_used_ns(RUSAGE_CHILDREN);
}

void background_end_after(unsigned seconds)
{
    alarm(seconds);
}

void background_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void background_await_orphans(unsigned patience_ms)
{
    for (unsigned waited = 0; waited < patience_ms && waitpid(-1, NULL, WNOHANG) >= 0; waited++)
        clock_sleep(NS_PER_MS);
}

/* ---- Copies of this process ---- */

bool copy_run(bool (*work)(void *data), void *data, struct command_end *end)
{
    const pid_t original = getpid();
    const pid_t copy = fork();
    if (copy == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(getppid() == original && work(data) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    if (copy < 0 || UNINTERRUPTED(waitpid(copy, &status, 0)) < 0)
        return false;
    *end = WIFSIGNALED(status) ? (struct command_end){.signal = WTERMSIG(status)}
                               : (struct command_end){.status = WEXITSTATUS(status)};
    return true;
}
