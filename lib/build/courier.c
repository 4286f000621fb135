#include "build/courier.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/record.h"
#include "build/spawn.h"

enum {
    /* It keeps the deadline itself, and has this long beyond it to say so. */
    GRACE_MS = 500,
    BUSY_MS = 30000
};

/* Zeroed, there is none. */
struct courier {
    pid_t owner;
    int fd;
    dev_t device; /* of the socket */
    ino_t inode;
    struct digest settings;
};

/* The one that waits for the next miss. Nobody waits for the flag, which a fork may have copied. */
static struct courier idle;
static atomic_flag idle_is_busy = ATOMIC_FLAG_INIT;

static void swap_with_idle(struct courier *courier)
{
    if (atomic_flag_test_and_set(&idle_is_busy))
        return;
    const struct courier other = idle;
    idle = *courier;
    *courier = other;
    atomic_flag_clear(&idle_is_busy);
}

/* The application may have closed all descriptors, and opened its own in their place. */
static bool is_intact(const struct courier *courier)
{
    struct stat status;
    return courier->owner && fstat(courier->fd, &status) == 0 && status.st_dev == courier->device &&
           status.st_ino == courier->inode;
}

static void dismiss(struct courier *courier)
{
    if (is_intact(courier))
        close(courier->fd);
    *courier = (struct courier){0};
}

/* Gives its first process, or 0. */
static pid_t start(struct courier *courier, const char *const *arguments,
                   const struct buf *variables)
{
    int ends[2];
    struct stat status;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return 0;
    /* Not in the place of a closed stdout, where the application would write to it. */
    const int fd = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const pid_t child =
        fd >= 0 && fstat(fd, &status) == 0 ? spawn_tool(arguments, variables, ends[1]) : 0;
    close(ends[0]);
    close(ends[1]);
    if (child)
        *courier = (struct courier){getpid(), fd, status.st_dev, status.st_ino, {{0}}};
    else if (fd >= 0)
        close(fd);
    return child;
}

/* False when the time is up. Signals do not start it anew. */
static bool await_input(int fd, uint64_t patience_ms)
{
    const uint64_t start_ns = clock_ns();
    for (uint64_t waited = 0; waited < patience_ms; waited = (clock_ns() - start_ns) / NS_PER_MS) {
        const uint64_t left = patience_ms - waited;
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, left < INT_MAX ? (int)left : INT_MAX) > 0)
            return true;
    }
    return false;
}

struct talk {
    struct span question;
    bool (*take)(struct span line, void *data);
    void *data;
    uint64_t patience_ms;
};

static enum courier_end talk_to(int fd, const struct talk *talk)
{
    char text[2 * MESSAGE_SIZE];
    size_t size = 0;
    if (send(fd, talk->question.data, talk->question.size, MSG_NOSIGNAL | MSG_DONTWAIT) !=
        (ssize_t)talk->question.size)
        return COURIER_ENDED;
    for (bool busy = false; await_input(fd, talk->patience_ms + (busy ? BUSY_MS : 0));) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + size, sizeof text - size));
        if (got <= 0)
            return COURIER_ENDED;
        struct span rest = {text, size + (size_t)got};
        for (struct span line; span_has_any(rest, "\n") && span_split(&rest, '\n', &line);) {
            busy = span_is(line, COURIER_BUSY);
            if (!talk->take(line, talk->data))
                return COURIER_DONE;
        }
        memmove(text, rest.data, rest.size);
        size = rest.size;
    }
    return COURIER_SILENT;
}

static enum courier_end talk_to_new(struct courier *courier, const char *const *arguments,
                                    const struct buf *variables, const struct talk *talk)
{
    const pid_t child = start(courier, arguments, variables);
    if (!child)
        return COURIER_MISSING;
    const enum courier_end end = talk_to(courier->fd, talk);
    /* Its group, which it has to itself. */
    if (end == COURIER_SILENT)
        kill(-child, SIGKILL);
    spawn_wait(child);
    return end;
}

enum courier_end courier_ask(const struct cache *cache, struct span question,
                             bool (*take)(struct span line, void *data), void *data)
{
    const struct talk talk = {question, take, data,
                              cache->settings.value[SETTING_REMOTE_TIMEOUT].number / NS_PER_MS +
                                  GRACE_MS};
    struct arena arena = {0};
    struct buf variables = {0};
    struct courier courier = {0};
    const char *const arguments[] = {spawn_find_tool(&arena, cache), FETCH_COMMAND, cache->dir,
                                     NULL};
    spawn_write_variables(&variables, cache, NULL);
    spawn_write_remote_variables(&variables, cache);
    record_add_text(&variables, "dir", cache->dir);
    const struct digest settings = digest_of(buf_span(&variables));

    /* One that was idle may have ended just now. */
    enum courier_end end = COURIER_ENDED;
    swap_with_idle(&courier);
    if (is_intact(&courier) && courier.owner == getpid() &&
        digest_equal(courier.settings, settings))
        end = talk_to(courier.fd, &talk);
    if (end == COURIER_ENDED) {
        dismiss(&courier);
        end = arguments[0] ? talk_to_new(&courier, arguments, &variables, &talk) : COURIER_MISSING;
    }
    courier.settings = settings;
    if (end == COURIER_DONE)
        swap_with_idle(&courier);
    dismiss(&courier);
    buf_free(&variables);
    arena_free(&arena);
    return end;
}
