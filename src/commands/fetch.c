/* The hidden command that a miss starts: see remote/fetch_helper.h. */
#include <stdlib.h>

#include "base/map.h"
#include "cli/print.h"
#include "commands/commands.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/tool/background.h"
#include "remote/fetch_helper.h"
#include "remote/remote.h"

enum {
    PULSE_MS = 50,
    IDLE_MS = 5000,
    /* If a call hangs this long, the process ends itself, since nobody else would end it. */
    WATCHDOG_SECONDS = 60
};

/* Shows the application that this process is alive. If it has given up, SIGPIPE ends this one. */
static void pulse(bool busy)
{
    static uint64_t last_ns;
    const uint64_t now = clock_ns();
    if (!busy && now - last_ns < PULSE_MS * NS_PER_MS)
        return;
    last_ns = now;
    background_end_after(WATCHDOG_SECONDS);
    file_write_fd(FILE_STDOUT, span_of(busy ? FETCH_HELPER_BUSY "\n" : "\n"));
}

static void report(const struct remote_report *report, void *data)
{
    static const enum reason reasons[REMOTE_OUTCOME_COUNT] = {
        [REMOTE_MOVED] = REASON_REMOTE,
        [REMOTE_ABSENT] = REASON_ABSENT,
        [REMOTE_REFUSED] = REASON_REMOTE_REFUSED,
        [REMOTE_FAILED] = REASON_REMOTE_ERROR};
    (void)data;
    file_write_fd(FILE_STDOUT, span_of(tool_printf(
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
        if (!socket_await(FILE_STDIN, IDLE_MS))
            return false;
        const size_t got = socket_receive(FILE_STDIN, piece, sizeof piece);
        if (got == 0)
            return false;
        buf_add(line, (struct span){piece, got});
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
    remote_fetch(&(struct remote_batch){keys.at, keys.count, .stay_connected = true,
                                        .report = report, .pulse = pulse});
    arena_free(&arena);
}

static enum exit_status run(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] != '/')
        die(EXIT_USAGE, FETCH_COMMAND " is for clcc's own use");
    background_leave_application();
    tool.cache_dir = argv[1];
    const bool stays_attached = argc > 2;
    if (!stays_attached && !background_detach())
        return EXIT_ENVIRONMENT;
    struct buf line = {0};
    while (read_question(&line))
        answer(buf_span(&line));
    buf_free(&line);
    _Exit(EXIT_DONE);
}

const struct command command_fetch = {.name = FETCH_COMMAND, .help = "", .run = run};
