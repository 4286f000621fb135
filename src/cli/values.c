#include "cli/values.h"

#include <stdlib.h>

#include "base/amount.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/clock.h"

enum {
    MAX_JOBS = 1024
};

size_t parse_jobs(const char *text)
{
    uint64_t jobs = 0;
    if (!parse_number(span_of(text), &jobs) || jobs < 1 || jobs > MAX_JOBS)
        die_usage("-j needs a number from 1 to %d, not '%s'", MAX_JOBS, text);
    tool.has_jobs = true;
    return (size_t)jobs;
}

uint64_t parse_timeout(const char *text)
{
    char *end = NULL;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds < 1e9))
        die_usage("--timeout needs a positive number of seconds, not '%s'", text);
    return (uint64_t)(seconds * (double)NS_PER_SECOND);
}

uint64_t parse_duration(const char *text)
{
    uint64_t ns = 0;
    if (!parse_time(span_trim(span_of(text[0] == '.' ? tool_printf("0%s", text) : text)), &ns))
        die_usage("'%s' is not a time such as 250ms, 90s, 15m, 12h or 30d", text);
    return ns;
}

const char *parse_application(const char *text)
{
    if (!*text)
        die_usage("--application needs a name");
    return text;
}
