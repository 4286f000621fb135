/* The hidden command that a miss starts: see build/courier.h. */
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "build/courier.h"
#include "commands/commands.h"
#include "print.h"
#include "remote/remote.h"

enum {
    PULSE_MS = 50,
    IDLE_MS = 5000,
    /* Beyond the deadline, for a call that hangs. Nobody else would end this process. */
    WATCHDOG_SECONDS = 60
};

/* It also ends this process, by SIGPIPE, once the asker has given up. */
static void pulse(bool busy)
{
    static uint64_t last_ns;
    const uint64_t now = clock_ns();
    if (!busy && now - last_ns < PULSE_MS * NS_PER_MS)
        return;
    last_ns = now;
    alarm(WATCHDOG_SECONDS);
    file_write_fd(STDOUT_FILENO, span_of(busy ? COURIER_BUSY "\n" : "\n"));
}

static void report(const struct remote_report *report, void *data)
{
    static const enum reason reasons[REMOTE_OUTCOME_COUNT] = {
        [REMOTE_MOVED] = REASON_REMOTE,
        [REMOTE_ABSENT] = REASON_ABSENT,
        [REMOTE_REFUSED] = REASON_REMOTE_REFUSED,
        [REMOTE_FAILED] = REASON_REMOTE_ERROR};
    (void)data;
    file_write_fd(STDOUT_FILENO, span_of(tool_printf(
                                     "%s %s %.*s\n", digest_hex(report->key).text,
                                     reason_name(reasons[report->outcome]), MESSAGE_SIZE,
                                     report->outcome == REMOTE_ABSENT ? "the remote has none either"
                                                                      : escaped(report->detail))));
}

static bool read_question(struct buf *line)
{
    char piece[4096];
    buf_resize(line, 0);
    while (!span_ends(buf_span(line), "\n")) {
        const ssize_t got = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, IDLE_MS) > 0
                                ? read(STDIN_FILENO, piece, sizeof piece)
                                : 0;
        if (got <= 0)
            return false;
        buf_add(line, (struct span){piece, (size_t)got});
        need_memory(!line->failed);
    }
    return true;
}

static void answer(struct span question)
{
    struct arena arena = {0};
    VEC(struct digest) keys = {0};
    struct map seen = {0};
    struct digest key;
    for (struct span word; span_split(&question, ' ', &word) && digest_parse(word, &key);)
        if (!map_get(&seen, word))
            need_memory(VEC_PUSH(&arena, &keys, key) && map_put(&seen, &arena, word, &seen));
    pulse(false);
    remote_fetch(&(struct remote_task){keys.at, keys.count, .stay_connected = true,
                                       .report = report, .pulse = pulse});
    arena_free(&arena);
}

static enum exit_status run(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] != '/')
        die(EXIT_USAGE, FETCH_COMMAND " is for clcc's own use");
    tool_close_inherited();
    tool.cache_dir = argv[1];
    const pid_t courier = fork();
    if (courier != 0)
        _exit(courier > 0 ? EXIT_DONE : EXIT_ENVIRONMENT);
    struct buf line = {0};
    while (read_question(&line))
        answer(buf_span(&line));
    buf_free(&line);
    _exit(EXIT_DONE);
}

const struct command command_fetch = {.name = FETCH_COMMAND, .help = "", .run = run};
