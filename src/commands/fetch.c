/* The hidden command that a miss starts: see build/fetch.h. */
#include "build/fetch.h"

#include <unistd.h>

#include "base/clock.h"
#include "commands/commands.h"
#include "print.h"
#include "remote/remote.h"

enum {
    PULSE_MS = 50
};

static void pulse(void)
{
    static uint64_t last_ns;
    const uint64_t now = clock_ns();
    if (now - last_ns < PULSE_MS * NS_PER_MS)
        return;
    last_ns = now;
    file_write_fd(STDOUT_FILENO, span_of("\n"));
}

static void report(const struct remote_report *report, void *data)
{
    static const enum reason reasons[REMOTE_OUTCOME_COUNT] = {
        [REMOTE_MOVED] = REASON_REMOTE,
        [REMOTE_ABSENT] = REASON_ABSENT,
        [REMOTE_REFUSED] = REASON_REMOTE_REFUSED,
        [REMOTE_FAILED] = REASON_REMOTE_ERROR};
    size_t *left = data;
    file_write_fd(STDOUT_FILENO, span_of(tool_printf(
                                     "%s %s %.*s\n", digest_hex(report->key).text,
                                     reason_name(reasons[report->outcome]), MESSAGE_SIZE,
                                     report->outcome == REMOTE_ABSENT ? "the remote has none either"
                                                                      : escaped(report->detail))));
    /* An application is waiting, and not for connections to be shut down politely. */
    if (--*left == 0)
        _exit(EXIT_DONE);
}

static enum exit_status run(int argc, char **argv)
{
    VEC(struct digest) keys = {0};
    struct map seen = {0};
    for (int i = 2; i < argc; i++) {
        struct digest key;
        if (!digest_parse(span_of(argv[i]), &key))
            die(EXIT_USAGE, FETCH_COMMAND " is for clcc's own use");
        if (!map_get(&seen, digest_span(&key)))
            TOOL_PUSH(&keys, key);
        need_memory(map_put(&seen, &tool.arena, digest_span(&key), argv[i]));
    }
    if (keys.count == 0)
        die(EXIT_USAGE, FETCH_COMMAND " is for clcc's own use");
    tool_close_inherited();
    tool.cache_dir = argv[1];
    size_t left = keys.count;
    pulse();
    remote_fetch(&(struct remote_task){keys.at, keys.count, .report = report, .pulse = pulse,
                                       .data = &left});
    return EXIT_DONE;
}

const struct command command_fetch = {.name = FETCH_COMMAND, .help = "", .run = run};
