#include "os/tool/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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
