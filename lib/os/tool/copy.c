#include "os/tool/copy.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/retry.h"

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
