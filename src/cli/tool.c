#include "cli/tool.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/escape.h"

struct tool tool;

bool texts_hold(const text_list *list, const char *text)
{
    VEC_EACH(each, list)
        if (strcmp(*each, text) == 0)
            return true;
    return false;
}

void tool_erase_progress(void)
{
    if (tool.shows_progress)
        fputs("\r\033[K", stderr);
    tool.shows_progress = false;
}

static void say(const char *format, va_list args, const char *hint) PRINTF_LIKE(1, 0);

static void say(const char *format, va_list args, const char *hint)
{
    struct buf message = {0};
    struct buf line = {0};
    if (tool.place)
        buf_printf(&message, "%s: ", tool.place);
    buf_vprintf(&message, format, args);
    add_escaped(&line, buf_span(&message), ESCAPE_LINE);
    tool_erase_progress();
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
    say(format, args, tool.place ? "" : hint);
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
