/* What every command shares: exit codes, messages and memory.
 * Unlike the library, the tool gives up by exiting. */
#ifndef CLCC_CLI_TOOL_H
#define CLCC_CLI_TOOL_H

#include "base/arena.h"
#include "base/buf.h"

typedef VEC(const char *) text_list;

bool texts_hold(const text_list *list, const char *text);

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* a build or a check failed */
    EXIT_USAGE = 2,
    EXIT_ENVIRONMENT = 3, /* no device, or the cache cannot be used */
};

struct command {
    const char *name;
    const char *summary; /* NULL: not listed */
    const char *help;
    enum exit_status (*run)(int argc, char **argv);
};

enum colour {
    COLOUR_ON_TERMINAL,
    COLOUR_ALWAYS,
    COLOUR_NEVER
};

struct tool {
    const struct command *command;
    const char *cache_dir; /* --cache-dir */
    bool json;             /* --json */
    enum colour colour;    /* --color */
    bool shows_progress;   /* a line of progress stands on the terminal */
    int failure_status;    /* if not 0, what die() exits with instead */
    uint64_t timeout_ns;   /* --timeout, for a compiler that this process runs itself; 0 for none */
    bool has_jobs;         /* -j was given */
    bool logs_progress;    /* without a terminal too, in a line now and then */
    const char *place;     /* "FILE:LINE" while messages are about that line, or else NULL */
    struct arena arena;    /* lasts until exit */
};

extern struct tool tool;

/* Erases the line of progress, if there is one. Call this before printing anything else. */
void tool_erase_progress(void);

/* These print one line to stderr, after "clcc: ". Control characters in it are escaped. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void die(enum exit_status status, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1, 2);

/* Exits with "out of memory" if `have` is false, or if the tool's arena has failed. */
void need_memory(bool have);

/* These give zeroed memory and formatted text from the tool's arena. They exit on failure. */
void *tool_alloc(size_t size);
const char *tool_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Moves a buffer's content into the tool's arena, and frees the buffer. */
struct span tool_keep(struct buf *buf);

#define TOOL_PUSH(vec, ...) need_memory(VEC_PUSH(&tool.arena, vec, __VA_ARGS__))

#endif
