#include "cli/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "cli/tool.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/tool/terminal.h"

const char *escaped(const char *text)
{
    const struct span span = span_of(text);
    struct buf out = {0};
    if (harmless_prefix(span, ESCAPE_LINE) == span.size)
        return span.data;
    add_escaped(&out, span, ESCAPE_LINE);
    return tool_keep(&out).data;
}

bool is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return kind && strcmp(kind, "dumb") != 0 &&
           file_is_terminal(stream == stdout ? FILE_STDOUT : FILE_STDERR);
}

const char *format_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return tool_printf("%" PRIu64 " B", bytes);
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return tool_printf("%.1f %s", amount, units[unit]);
}

const char *format_duration(uint64_t ns)
{
    const uint64_t seconds = ns / NS_PER_SECOND;
    if (ns < 10 * NS_PER_MS)
        return tool_printf("%.2f ms", (double)ns / (double)NS_PER_MS);
    if (seconds < 1)
        return tool_printf("%" PRIu64 " ms", ns / NS_PER_MS);
    if (seconds < 120)
        return tool_printf("%.*f s", seconds < 10 ? 2 : 0, (double)ns / (double)NS_PER_SECOND);
    if (seconds < 7200)
        return tool_printf("%" PRIu64 " min", seconds / 60);
    if (seconds / 3600 < 48)
        return tool_printf("%" PRIu64 " h", seconds / 3600);
    return tool_printf("%" PRIu64 " days", seconds / 86400);
}

const char *format_ago(uint64_t time_ns)
{
    const uint64_t now = clock_wall_ns();
    return tool_printf("%s ago", format_duration(now > time_ns ? now - time_ns : 0));
}

const char *format_time(uint64_t ns)
{
    const time_t seconds = (time_t)(ns / NS_PER_SECOND);
    const struct tm *parts = gmtime(&seconds);
    char text[32] = "";
    if (parts)
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", parts);
    return tool_printf("%s", text);
}

const char *format_key(struct digest key)
{
    return tool_printf("%.12s", digest_hex(key).text);
}

const char *plural(uint64_t count, const char *one, const char *many)
{
    return tool_printf("%" PRIu64 " %s", count, count == 1 ? one : many);
}

const char *format_list(const char *const *texts, size_t count)
{
    struct buf list = {0};
    for (size_t i = 0; i < count; i++)
        buf_printf(&list, "%s%s", i ? ", " : "", texts[i]);
    return tool_keep(&list).data;
}

const char *format_counts(const uint64_t *counts, const char *const *words, size_t size)
{
    const char *text = "";
    for (size_t i = 0; i < size; i++)
        if (counts[i])
            text = tool_printf("%s%s%s", text, *text ? ", " : "",
                               plural(counts[i], words[i], words[i]));
    return text;
}

/* ---- Progress ---- */

static void log_progress(size_t done, size_t total, const char *what)
{
    static uint64_t latest_ns;
    latest_ns = latest_ns ? latest_ns : clock_ns();
    if (clock_ns() - latest_ns < 5 * NS_PER_SECOND)
        return;
    latest_ns = clock_ns();
    complain("[%zu/%zu] %s", done, total, what);
}

void progress_show(size_t done, size_t total, const char *what)
{
    if (!is_terminal(stderr)) {
        if (tool.logs_progress)
            log_progress(done, total, what);
        return;
    }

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
