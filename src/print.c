#include "print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "tool.h"

size_t utf8_next(struct span text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char first = (unsigned char)text.data[0];
    *character = first;
    if (first < 0x80)
        return 1;
    size_t size = 0;
    while (size < 5 && (first & (0x80 >> size)))
        size++;
    if (size < 2 || size > 4 || size > text.size)
        return 0;
    *character = first & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((unsigned char)text.data[i] & 0xC0) != 0x80)
            return 0;
        *character = *character << 6 | ((unsigned char)text.data[i] & 0x3F);
    }
    const bool surrogate = *character >= 0xD800 && *character < 0xE000;
    return *character >= least[size] && *character <= 0x10FFFF && !surrogate ? size : 0;
}

/* Controls, and the marks that reorder a line on the screen. */
static bool steers(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

static size_t harmless_prefix(struct span text, enum escape how)
{
    size_t done = 0;
    while (done < text.size) {
        uint32_t c = 0;
        const size_t size = utf8_next(span_after(text, done), &c);
        if (size == 0 || (steers(c) && !(how == ESCAPE_BLOCK && (c == '\n' || c == '\t'))))
            break;
        done += size;
    }
    return done;
}

void add_escaped(struct buf *out, struct span text, enum escape how)
{
    while (text.size) {
        const size_t size = harmless_prefix(text, how);
        buf_add(out, (struct span){text.data, size});
        text = span_after(text, size);
        if (text.size == 0)
            break;
        if (how == ESCAPE_LINE || !span_starts(text, "\r\n"))
            buf_printf(out, "\\x%02X", (unsigned char)text.data[0]);
        text = span_after(text, 1);
    }
}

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
    return kind && strcmp(kind, "dumb") != 0 && isatty(fileno(stream));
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
    struct tm parts;
    char text[32] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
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

const char *format_counts(const uint64_t *counts, const char *const *words, size_t size)
{
    const char *text = "";
    for (size_t i = 0; i < size; i++)
        if (counts[i])
            text = tool_printf("%s%s%s", text, *text ? ", " : "",
                               plural(counts[i], words[i], words[i]));
    return text;
}
