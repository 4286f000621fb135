/* What every command shares: exit codes, messages, memory, the cache, and option parsing.
 * Unlike the library, the tool gives up by exiting. */
#ifndef CLCC_TOOL_H
#define CLCC_TOOL_H

#include <getopt.h>

#include "base/buf.h"
#include "build/cache.h"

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

struct tool {
    const struct command *command;
    const char *cache_dir; /* --cache-dir */
    bool json;             /* --json */
    int failure_status;    /* if not 0, what die() exits with instead */
    struct arena arena;    /* lasts until exit */
};

extern struct tool tool;

/* One line on stderr, after "clcc: ". Control characters in it are escaped. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void die(enum exit_status status, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1, 2);

/* Exits if memory has run out, here or in the tool's arena. */
void need_memory(bool have);

/* Zeroed memory, and text, from the tool's arena. They do not fail. */
void *tool_alloc(size_t size);
const char *tool_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Moves a buffer's content there. */
struct span tool_keep(struct buf *buf);

#define TOOL_PUSH(vec, ...) need_memory(VEC_PUSH(&tool.arena, vec, __VA_ARGS__))

/* Opens the cache at the first call, and warns about bad settings. */
const struct cache *tool_cache(void);

/* Without the warnings, for a caller that reports them itself or whose parent has. */
const struct cache *tool_cache_quietly(void);

/* Before the first OpenCL call: from here on, an empty cache that goes at exit. So does the
 * driver's, if there is no folder for it. */
void tool_use_scratch_cache(void);

/* The local directory; exits, with the reason, if there is none. */
const char *tool_cache_dir(void);

/* The same, for a command that deletes: it also exits if the cache is set to be read-only. */
const char *tool_cache_dir_to_change(void);

/* For a command that an application starts: closes all descriptors but stdio. A pipe that stayed
 * open would keep `$(app)` from returning. */
void tool_close_inherited(void);

/* Values of long options that have no letter. A command's own start at OPTION_OWN. */
enum {
    OPTION_JSON = 256,
    OPTION_CACHE_DIR,
    OPTION_OPTIONS,
    OPTION_SPEC,
    OPTION_OWN
};

/* Ends every command's table of long options. */
#define COMMON_OPTIONS                                                                             \
    {"help", no_argument, NULL, 'h'}, {"json", no_argument, NULL, OPTION_JSON},                    \
        {"cache-dir", required_argument, NULL, OPTION_CACHE_DIR},                                  \
    {                                                                                              \
        NULL, 0, NULL, 0                                                                           \
    }

/* getopt_long, less the common options and the errors, which it deals with. With a
 * '+' before the letters, options end at the first operand. */
int next_option(int argc, char **argv, const char *letters, const struct option *names);

/* For a command that has the common options only. */
void parse_common_options(int argc, char **argv);

/* After the options: exits unless there are that many operands. `what` names a missing one. */
void expect_operands(int argc, char **argv, int least, int most, const char *what);

#endif
