#include "os/tool/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/retry.h"

static const int stop_signals[] = {SIGHUP, SIGINT, SIGTERM};
static volatile sig_atomic_t caught_signal;

static void catch_signal(int number)
{
    caught_signal = number;
}

static void swap_handlers(void (*from)(int), void (*to)(int))
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler == from)
            signal(stop_signals[i], to);
    }
}

void signals_defer_stop(void)
{
    /* If SIGCHLD was inherited as ignored, the status of a child would be lost. */
    signal(SIGCHLD, SIG_DFL);
    swap_handlers(SIG_DFL, catch_signal);
}

void signals_allow_stop(void)
{
    swap_handlers(catch_signal, SIG_DFL);
}

int signals_deferred(void)
{
    return caught_signal;
}

bool signal_is_stop(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGTERM;
}

bool signal_is_kill(int number)
{
    return number == SIGKILL;
}

const char *signal_description(int number)
{
    return strsignal(number);
}

void signal_end_process(int number)
{
    sigset_t only;
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    /* The first process of a container cannot kill itself. It ends as a shell would report it. */
    _exit(128 + number);
}

void command_exec(char **command)
{
    execvp(command[0], command);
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

bool command_supervise(void (*become)(char **command), char **command, struct command_end *end)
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
        return false;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command);
    }
    const int status = wait_for(child, &signals);
    /* Drop the signals that the terminal sent to both processes. The child has acted on them. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    *end = (struct command_end){WIFSIGNALED(status) ? WTERMSIG(status) : 0, WEXITSTATUS(status)};
    return true;
}

bool command_start(struct process *process, char **command, char **variables, int output)
{
    int ends[2];
    int error = 0;
    if (!socket_pair(ends))
        return false;
    *process = (struct process){.id = fork()};
    if (process->id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(output, STDOUT_FILENO);
        execvpe(command[0], command, variables);
        error = errno;
        socket_send(ends[1], (struct span){(const char *)&error, sizeof error});
        _exit(1);
    }
    error = process->id < 0 ? errno : 0;
    close(ends[1]);
    if (process->id > 0 && socket_receive(ends[0], (char *)&error, sizeof error))
        process_wait(process);
    close(ends[0]);
    errno = error;
    return error == 0;
}

/* The kernel can tie only a child to its parent, and not that child's children. So a copy of this
 * process stands between, in a group of its own, and is told when this one has ended. */
static struct tied_end guard(const struct process_setup *setup, pid_t parent, uint64_t timeout_ns)
{
    const uint64_t start_ns = clock_ns();
    struct process process;
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent || !process_start(&process, setup))
        return (struct tied_end){PROCESS_FAILED, .error = errno};
    bool is_late = false;
    while (!process_await(&process, 0) && getppid() == parent && !is_late) {
        const uint64_t spent_ns = clock_ns() - start_ns;
        const uint64_t left_ns = timeout_ns > spent_ns ? timeout_ns - spent_ns : 0;
        const struct timespec left = {(time_t)(left_ns / NS_PER_SECOND),
                                      (long)(left_ns % NS_PER_SECOND)};
        is_late = sigtimedwait(&signals, NULL, timeout_ns ? &left : NULL) < 0 && errno == EAGAIN;
    }
    process_kill(&process);
    const enum process_end end = process_wait(&process);
    return (struct tied_end){is_late ? PROCESS_LATE : end, process.code, 0};
}

struct tied_end command_run_tied(const struct process_setup *setup, uint64_t timeout_ns)
{
    struct tied_end *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return (struct tied_end){PROCESS_FAILED, .error = errno};
    *shared = (struct tied_end){PROCESS_KILLED, SIGKILL, 0};
    const pid_t parent = getpid();
    const pid_t copy = fork();
    if (copy == 0) {
        *shared = guard(setup, parent, timeout_ns);
        _exit(0);
    }
    if (copy < 0)
        *shared = (struct tied_end){PROCESS_FAILED, .error = errno};
    else
        UNINTERRUPTED(waitpid(copy, NULL, 0));
    const struct tied_end end = *shared;
    munmap(shared, sizeof *shared);
    return end;
}
