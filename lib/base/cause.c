#include "base/cause.h"

#include <stdarg.h>
#include <stdio.h>

bool because(struct cause *cause, enum reason reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cause->reason = reason;
    vsnprintf(cause->text, sizeof cause->text, format, args);
    va_end(args);
    return false;
}

bool because_memory(struct cause *cause)
{
    return because(cause, REASON_MEMORY, "out of memory");
}

const char *reason_name(enum reason reason)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_NONE] = "",
        [REASON_ABSENT] = "absent",
        [REASON_DAMAGED] = "damaged",
        [REASON_DISTRUSTED] = "distrusted",
        [REASON_REFUSED] = "refused",
        [REASON_FORCED] = "forced",
        [REASON_UPGRADE] = "upgrade",
        [REASON_PENDING] = "pending",
        [REASON_REBUILD] = "rebuild",
        [REASON_REMOTE] = "remote",
        [REASON_PORTABLE] = "portable",
        [REASON_REMOTE_ERROR] = "remote-error",
        [REASON_REMOTE_REFUSED] = "remote-refused",
        [REASON_REMOTE_PAUSED] = "remote-paused",
        [REASON_TIME_MACRO] = "time-macro",
        [REASON_COMPUTED_INCLUDE] = "computed-include",
        [REASON_UNREADABLE_INCLUDE] = "unreadable-include",
        [REASON_UNKNOWN_OPTION] = "unknown-option",
        [REASON_LIMIT] = "limit",
        [REASON_UNKNOWN_DRIVER] = "unknown-driver",
        [REASON_ENVIRONMENT_CHANGED] = "environment-changed",
        [REASON_MEMORY] = "out-of-memory",
        [REASON_DISABLED] = "disabled",
        [REASON_READ_ONLY] = "read-only",
        [REASON_CANNOT_STORE] = "cannot-store",
        [REASON_SOURCE_CHANGED] = "source-changed",
        [REASON_NO_BINARY] = "no-binary",
        [REASON_ARGUMENT_INFO] = "argument-info",
        [REASON_OTHER_DEVICE] = "other-device",
        [REASON_BUILD_ERROR] = "build-error",
        [REASON_CRASH] = "crash",
        [REASON_TIMEOUT] = "timeout",
        [REASON_CACHE_ONLY] = "cache-only",
        [REASON_NOT_PORTABLE] = "not-portable",
        [REASON_NO_IL] = "no-il",
        [REASON_NO_COMPILER] = "no-compiler",
        [REASON_JOB_DROPPED] = "job-dropped",
    };
    return names[reason];
}

enum reason reason_named(const char *name)
{
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (strcmp(reason_name(reason), name) == 0)
            return reason;
    return REASON_NONE;
}

struct cause cause_of(enum reason reason, const char *format, ...)
{
    struct cause cause = {.reason = reason};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    return cause;
}
