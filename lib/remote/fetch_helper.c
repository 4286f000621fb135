#include "remote/fetch_helper.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>

#include "base/record.h"
#include "jobs/spawn.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/self.h"

enum {
    /* The helper keeps the deadline itself. It gets this much longer to report that it is over. */
    GRACE_MS = 500,
    BUSY_MS = 30000
};

/* A zeroed one stands for no helper. */
struct fetch_helper {
    long owner; /* the process that started it */
    int fd;
    struct stamp socket;
    struct digest settings;
};

/* The helper that is kept for the next miss. Nobody ever waits for its flag, because a fork may
 * have copied the flag while it was set. */
static struct fetch_helper idle;
static atomic_flag idle_is_busy = ATOMIC_FLAG_INIT;

static void swap_with_idle(struct fetch_helper *helper)
{
    if (atomic_flag_test_and_set(&idle_is_busy))
        return;
    const struct fetch_helper other = idle;
    idle = *helper;
    *helper = other;
    atomic_flag_clear(&idle_is_busy);
}

/* The application may have closed all descriptors, and opened its own in their place. */
static bool is_intact(const struct fetch_helper *helper)
{
    struct file_status status;
    return helper->owner && file_status_fd(helper->fd, &status) &&
           stamp_same_file(&status.stamp, &helper->socket);
}

static void dismiss(struct fetch_helper *helper)
{
    if (is_intact(helper))
        file_close(helper->fd);
    *helper = (struct fetch_helper){0};
}

/* `child` is the helper's first process, which ends when the helper detaches. */
static bool start(struct fetch_helper *helper, struct process *child, const char *const *arguments,
                  const struct buf *variables)
{
    int ends[2];
    struct file_status status;
    if (!socket_pair(ends))
        return false;
    /* The socket must not take the number of a closed stdout, or the application writes to it. */
    const int fd = file_duplicate(ends[0], FILE_STDERR + 1);
    bool started = false;
    if (fd >= 0 && file_status_fd(fd, &status))
        started = spawn_tool(child, arguments, variables, ends[1]);
    file_close(ends[0]);
    file_close(ends[1]);
    if (started)
        *helper = (struct fetch_helper){process_id(), fd, status.stamp, {{0}}};
    else
        file_close(fd);
    return started;
}

struct talk {
    struct span question;
    bool (*take)(struct span line, void *data);
    void *data;
    uint64_t patience_ms;
};

static enum fetch_helper_end talk_to(int fd, const struct talk *talk)
{
    char text[2 * MESSAGE_SIZE];
    size_t size = 0;
    if (!socket_send_at_once(fd, talk->question))
        return FETCH_HELPER_ENDED;
    for (bool busy = false; socket_await(fd, talk->patience_ms + (busy ? BUSY_MS : 0));) {
        const size_t got = socket_receive(fd, text + size, sizeof text - size);
        if (got == 0)
            return FETCH_HELPER_ENDED;
        struct span rest = {text, size + got};
        for (struct span line; span_has_any(rest, "\n") && span_split(&rest, '\n', &line);) {
            busy = span_is(line, FETCH_HELPER_BUSY);
            if (!talk->take(line, talk->data))
                return FETCH_HELPER_DONE;
        }
        memmove(text, rest.data, rest.size);
        size = rest.size;
    }
    return FETCH_HELPER_SILENT;
}

static enum fetch_helper_end talk_to_new(struct fetch_helper *helper, const char *const *arguments,
                                         const struct buf *variables, const struct talk *talk)
{
    struct process child;
    if (!start(helper, &child, arguments, variables))
        return FETCH_HELPER_MISSING;
    const enum fetch_helper_end end = talk_to(helper->fd, talk);
    if (end == FETCH_HELPER_SILENT)
        process_kill(&child);
    const bool is_attached = arguments[3] != NULL;
    if (is_attached)
        socket_hang_up(helper->fd);
    process_wait_at_most(&child, talk->patience_ms * NS_PER_MS);
    if (is_attached)
        dismiss(helper);
    return end;
}

enum fetch_helper_end fetch_helper_ask(const struct cache *cache, struct span question,
                                       bool (*take)(struct span line, void *data), void *data)
{
    const struct talk talk = {question, take, data,
                              cache->settings.value[SETTING_REMOTE_TIMEOUT].number / NS_PER_MS +
                                  GRACE_MS};
    struct arena arena = {0};
    struct buf variables = {0};
    struct fetch_helper helper = {0};
    const char *const arguments[] = {spawn_find_tool(&arena, cache), FETCH_COMMAND, cache->dir,
                                     process_adopts_orphans() ? "attached" : NULL, NULL};
    spawn_write_variables(&variables, cache);
    spawn_write_remote_variables(&variables, cache);
    record_add_text(&variables, "dir", cache->dir);
    const struct digest settings = digest_of(buf_span(&variables));

    /* The idle helper may have ended just now. In that case a new one is started. */
    enum fetch_helper_end end = FETCH_HELPER_ENDED;
    swap_with_idle(&helper);
    if (is_intact(&helper) && helper.owner == process_id() &&
        digest_equal(helper.settings, settings))
        end = talk_to(helper.fd, &talk);
    if (end == FETCH_HELPER_ENDED) {
        dismiss(&helper);
        end = arguments[0] ? talk_to_new(&helper, arguments, &variables, &talk)
                           : FETCH_HELPER_MISSING;
    }
    helper.settings = settings;
    if (end == FETCH_HELPER_DONE)
        swap_with_idle(&helper);
    dismiss(&helper);
    buf_free(&variables);
    arena_free(&arena);
    return end;
}
