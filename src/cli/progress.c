#include "cli/progress.h"

#include "cli/print.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/tool/terminal.h"

void progress_show(size_t done, size_t total, const char *what)
{
    if (!is_terminal(stderr))
        return;

    /* A line that wraps cannot be erased, so it is cut. Counting bytes is safe, because no
     * character takes more columns than bytes. */
    const size_t columns = terminal_columns(FILE_STDERR);
    const struct span whole = span_of(tool_printf("[%zu/%zu] %s", done, total, escaped(what)));
    struct span line = {whole.data, whole.size < columns ? whole.size : columns - 1};
    while (line.size && line.size < whole.size &&
           ((unsigned char)line.data[line.size] & 0xC0) == 0x80)
        line.size--;
    fflush(stdout);
    fprintf(stderr, "\r\033[K%.*s", SPAN_ARG(line));
    tool.shows_progress = true;
}
