#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

bool fail(struct error *error, enum fault fault, const char *format, ...)
{
    if (!error)
        return false;
    va_list args;
    va_start(args, format);
    error->fault = fault;
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    return false;
}

bool fail_memory(struct error *error)
{
    return fail(error, FAULT_MEMORY, "out of memory");
}

bool fail_errno(struct error *error, const char *verb, const char *path)
{
    const int code = errno;
    enum fault fault = FAULT_SYSTEM;
    if (code == ENOENT || code == ENOTDIR)
        fault = FAULT_ABSENT;
    else if (code == ENOMEM)
        fault = FAULT_MEMORY;
    return fail(error, fault, "cannot %s %s: %s", verb, path, strerror(code));
}
