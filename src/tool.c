#include "tool.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "environment.h"
#include "print.h"
#include "progress.h"
#include "scratch.h"

struct tool tool;

static void say(const char *format, va_list args, const char *hint) PRINTF_LIKE(1, 0);

static void say(const char *format, va_list args, const char *hint)
{
    struct buf message = {0};
    struct buf line = {0};
    buf_vprintf(&message, format, args);
    add_escaped(&line, buf_span(&message), ESCAPE_LINE);
    progress_hide();
    fflush(stdout);
    fprintf(stderr, "clcc: %s%s\n",
            message.failed || line.failed ? "out of memory" : buf_text(&line), hint);
    buf_free(&message);
    buf_free(&line);
}

void complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args, "");
    va_end(args);
}

void die(enum exit_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args, "");
    va_end(args);
    exit(tool.failure_status ? tool.failure_status : (int)status);
}

void die_usage(const char *format, ...)
{
    const char *hint = tool.command ? tool_printf(" (see 'clcc %s --help')", tool.command->name)
                                    : " (see 'clcc --help')";
    va_list args;
    va_start(args, format);
    say(format, args, hint);
    va_end(args);
    exit(tool.failure_status ? tool.failure_status : EXIT_USAGE);
}

void need_memory(bool have)
{
    if (!have || tool.arena.failed)
        die(EXIT_ENVIRONMENT, "out of memory");
}

void *tool_alloc(size_t size)
{
    void *memory = arena_alloc(&tool.arena, size);
    need_memory(memory != NULL);
    return memory;
}

struct span tool_keep(struct buf *buf)
{
    const struct span kept = {arena_copy(&tool.arena, buf_span(buf)), buf->size};
    need_memory(!buf->failed);
    buf_free(buf);
    return kept;
}

const char *tool_printf(const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return tool_keep(&text).data;
}

static struct cache the_cache;
static bool is_open;

static const struct cache *open_cache(bool warn)
{
    if (!is_open) {
        need_memory(cache_open(&the_cache, &(struct cache_request){.dir = tool.cache_dir,
                                                                   .origin = "--cache-dir",
                                                                   .own_tool = "/proc/self/exe"}));
        for (size_t i = 0; warn && i < the_cache.settings.problems.count; i++)
            complain("warning: %s", the_cache.settings.problems.at[i]);
        is_open = true;
    }
    return &the_cache;
}

const struct cache *tool_cache(void)
{
    return open_cache(true);
}

const struct cache *tool_cache_quietly(void)
{
    return open_cache(false);
}

void tool_use_scratch_cache(void)
{
    const char *home = getenv("HOME");
    need_memory(setenv(setting_variable(SETTING_DISABLE), "0", 1) == 0 &&
                setenv(setting_variable(SETTING_READONLY), "0", 1) == 0 &&
                ((home && access(home, W_OK) == 0) ||
                 setenv("XDG_CACHE_HOME", scratch_new_folder(), 0) == 0));
    environment_save();
    tool.cache_dir = scratch_new_folder();
    cache_close(&the_cache);
    is_open = false;
    open_cache(false);
}

const char *tool_cache_dir(void)
{
    const struct cache *cache = tool_cache();
    if (!cache->dir)
        die(EXIT_ENVIRONMENT, "%s", cache->no_dir);
    return cache->dir;
}

const char *tool_cache_dir_to_change(void)
{
    const struct setting_value *readonly = &tool_cache()->settings.value[SETTING_READONLY];
    if (readonly->number)
        die(EXIT_ENVIRONMENT, "the cache is read-only by %s", readonly->origin);
    return tool_cache_dir();
}

void tool_close_inherited(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
        return;
#endif
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *file; open_files && (file = readdir(open_files));) {
        const long fd = strtol(file->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(open_files))
            close((int)fd);
    }
    if (open_files)
        closedir(open_files);
}

/* The argument that getopt has just found fault with. */
static const char *faulty_argument(char **argv)
{
    const char *last = argv[optind - 1];
    if (optopt <= 0 || optopt >= OPTION_JSON || span_starts(span_of(last), "--"))
        return last;
    return tool_printf("-%c", optopt);
}

int next_option(int argc, char **argv, const char *letters, const struct option *names)
{
    const bool in_order = letters[0] == '+';
    const char *all_letters = tool_printf("%s:h%s", in_order ? "+" : "", letters + in_order);
    for (;;) {
        const int option = getopt_long(argc, argv, all_letters, names, NULL);
        switch (option) {
        case 'h':
            fputs(tool.command->help, stdout);
            exit(EXIT_DONE);
        case OPTION_JSON:
            tool.json = true;
            break;
        case OPTION_CACHE_DIR:
            if (!*optarg)
                die_usage("--cache-dir needs a folder");
            tool.cache_dir = optarg;
            break;
        case ':':
            die_usage("%s needs a value", faulty_argument(argv));
        case '?':
            die_usage("unknown option '%s'", faulty_argument(argv));
        default:
            return option;
        }
    }
}

void parse_common_options(int argc, char **argv)
{
    static const struct option names[] = {COMMON_OPTIONS};
    next_option(argc, argv, "", names);
}

void expect_operands(int argc, char **argv, int least, int most, const char *what)
{
    if (argc - optind < least)
        die_usage("%s is missing", what);
    if (argc - optind > most)
        die_usage("unexpected argument '%s'", argv[optind + most]);
}
