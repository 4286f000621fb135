#include "worker/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "environment.h"
#include "print.h"
#include "tool.h"
#include "worker/channel.h"

enum {
    ORDERS_PER_WORKER = 200 /* compilers leak */
};

static void start(struct worker *worker, struct span environment)
{
    int ends[2];
    /* Inherited as ignored, it would hide how a worker ended. */
    signal(SIGCHLD, SIG_DFL);
    *worker = (struct worker){.environment = environment,
                              .output = memfd_create("clcc-output", MFD_CLOEXEC)};
    if (worker->output < 0 || fcntl(worker->output, F_SETFL, O_APPEND) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        die(EXIT_ENVIRONMENT, "cannot start a compiler process: %s", strerror(errno));
    worker->channel = ends[0];

    const char *dir = tool_cache_quietly()->settings.value[SETTING_DIR].text;
    char *const arguments[] = {"clcc", WORKER_COMMAND, *dir ? (char *)dir : NULL, NULL};
    posix_spawn_file_actions_t actions;
    need_memory(
        posix_spawn_file_actions_init(&actions) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, worker->output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, worker->output, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, ends[1], WORKER_FD) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0);
    /* This very program, even if it has been replaced or was not found through PATH. */
    const int error = posix_spawn(&worker->pid, "/proc/self/exe", &actions, NULL, arguments,
                                  environment_array(environment));
    if (error)
        die(EXIT_ENVIRONMENT, "cannot start a compiler process from /proc/self/exe: %s",
            strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
}

/* A worker ends when its channel closes. Gives the status of waitpid, and what it had printed. */
static int stop(struct worker *worker, struct buf *output)
{
    int status = 0;
    close(worker->channel);
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    if (output)
        channel_take_output(worker->output, output);
    close(worker->output);
    worker->pid = 0;
    return status;
}

void pool_submit(struct pool *pool, struct order *order)
{
    order->next = NULL;
    order->accident.reason = REASON_NONE;
    *(pool->first ? &pool->last->next : &pool->first) = order;
    pool->last = order;
}

/* An idle worker that has the order's environment, else any idle place. */
static struct worker *worker_for(struct pool *pool, const struct order *order)
{
    struct worker *idle = NULL;
    VEC_EACH(worker, &pool->workers) {
        if (!worker->order && worker->pid && span_equal(worker->environment, order->environment) &&
            worker->orders_done < ORDERS_PER_WORKER)
            return worker;
        if (!worker->order)
            idle = worker;
    }
    if (!idle && pool->workers.count < pool->size) {
        TOOL_PUSH(&pool->workers, (struct worker){0});
        idle = &pool->workers.at[pool->workers.count - 1];
    }
    if (idle && idle->pid)
        stop(idle, NULL);
    if (idle)
        start(idle, order->environment);
    return idle;
}

const struct order *pool_dispatch(struct pool *pool)
{
    for (struct worker *worker; pool->first && (worker = worker_for(pool, pool->first));) {
        worker->order = pool->first;
        pool->first = worker->order->next;
        worker->started_ns = clock_ns();
        /* If the worker has died, waiting will tell. */
        channel_send(worker->channel, buf_span(&worker->order->message));
    }
    VEC_EACH(worker, &pool->workers)
        if (worker->order)
            return worker->order;
    return NULL;
}

static struct order *end_order(struct worker *worker, bool timed_out)
{
    struct order *order = worker->order;
    order->elapsed_ns = clock_ns() - worker->started_ns;
    worker->order = NULL;
    worker->orders_done++;
    if (!timed_out && channel_receive(worker->channel, &order->message))
        return order;

    need_memory(!order->message.failed);
    if (timed_out)
        kill(worker->pid, SIGKILL);
    const int status = stop(worker, &order->message);
    if (timed_out)
        because(&order->accident, REASON_TIMEOUT, "the compiler timed out after %s",
                format_duration(order->elapsed_ns));
    else if (WIFSIGNALED(status))
        because(&order->accident, REASON_CRASH, "the compiler crashed (signal %d, %s)",
                WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        because(&order->accident, REASON_CRASH, "the compiler crashed (exit status %d)",
                WEXITSTATUS(status));
    return order;
}

/* Waits for a reply or a deadline, and gives the order that has ended, if any. */
static struct order *poll_workers(struct pool *pool, struct pollfd *waiting)
{
    const uint64_t now = clock_ns();
    uint64_t wait_ms = INT_MAX;
    for (size_t i = 0; i < pool->workers.count; i++) {
        const struct worker *worker = &pool->workers.at[i];
        const uint64_t deadline = worker->started_ns + pool->timeout_ns;
        const uint64_t left_ms = deadline > now ? (deadline - now) / NS_PER_MS + 1 : 0;
        waiting[i] = (struct pollfd){.fd = worker->order ? worker->channel : -1, .events = POLLIN};
        if (worker->order && pool->timeout_ns && left_ms < wait_ms)
            wait_ms = left_ms;
    }
    if (poll(waiting, pool->workers.count, (int)wait_ms) < 0 && errno != EINTR)
        die(EXIT_ENVIRONMENT, "cannot wait for the compiler processes: %s", strerror(errno));

    for (size_t i = 0; i < pool->workers.count; i++) {
        struct worker *worker = &pool->workers.at[i];
        const bool late = pool->timeout_ns && clock_ns() - worker->started_ns >= pool->timeout_ns;
        if (worker->order && (waiting[i].revents || late))
            return end_order(worker, !waiting[i].revents);
    }
    return NULL;
}

struct order *pool_wait(struct pool *pool)
{
    if (!pool_dispatch(pool)) {
        /* All at once: a driver can take a while to shut down. */
        VEC_EACH(worker, &pool->workers)
            if (worker->pid)
                shutdown(worker->channel, SHUT_WR);
        VEC_EACH(worker, &pool->workers)
            if (worker->pid)
                stop(worker, NULL);
        return NULL;
    }
    struct pollfd *waiting = tool_alloc(pool->workers.count * sizeof *waiting);
    struct order *order = NULL;
    while (!order)
        order = poll_workers(pool, waiting);
    return order;
}

size_t pool_processor_count(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
}
