#include "progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "print.h"
#include "tool.h"

#define ERASE_LINE "\r\033[K"

static bool shown;

void progress_show(size_t done, size_t total, const char *what)
{
    if (!is_terminal(stderr))
        return;

    /* A line that wraps cannot be erased. No character is wider than it has bytes. */
    struct winsize window = {0};
    const size_t columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    struct span line = span_of(tool_printf("[%zu/%zu] %s", done, total, escaped(what)));
    if (line.size >= columns)
        line.size = columns - 1;
    while (line.size && ((unsigned char)line.data[line.size] & 0xC0) == 0x80)
        line.size--;
    fflush(stdout);
    fprintf(stderr, ERASE_LINE "%.*s", SPAN_ARG(line));
    shown = true;
}

void progress_hide(void)
{
    if (shown)
        fputs(ERASE_LINE, stderr);
    shown = false;
}
