#include "inject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "target/target.h"

enum operation {
    ALLOCATES,
    READS,
    WRITES,
    LOCKS,
};

static struct {
    bool is_set;
    struct span kind;
    long countdown;
    bool struck;
    bool in_target;
    struct {
        void *address;
        bool of_target;
    } live[4096];
    size_t count;
} state;

void faults_arm(const char *fault)
{
    struct span rest = span_of(fault);
    state.is_set = true;
    state.kind = span_of("");
    span_split(&rest, ':', &state.kind);
    if (!fault)
        return;
    state.countdown = strtol(rest.data, NULL, 10);
    state.count = 0;
}

bool faults_struck(void)
{
    return state.struck;
}

size_t faults_live_allocations(void)
{
    return state.count;
}

/* The error to give, or 0. */
static int error_for(enum operation operation)
{
    if (!state.is_set)
        faults_arm(getenv("FAULT"));
    if (span_is(state.kind, "locks"))
        return operation == LOCKS ? ENOLCK : 0;
    if (span_is(state.kind, "full"))
        return operation == WRITES && --state.countdown <= 0 ? ENOSPC : 0;
    if (state.kind.size == 0 || span_is(state.kind, "memory") != (operation == ALLOCATES) ||
        --state.countdown != 0)
        return 0;
    if (span_is(state.kind, "kill"))
        raise(SIGKILL);
    return operation == ALLOCATES ? ENOMEM : EIO;
}

static bool strikes(enum operation operation)
{
    const int error = error_for(operation);
    if (!error)
        return false;
    const char *mark = state.struck ? NULL : getenv("FAULT_MARK");
    if (mark)
        close(creat(mark, 0600));
    state.struck = true;
    errno = error;
    return true;
}

static void *note(void *address)
{
    if (address && state.count < COUNT_OF(state.live)) {
        state.live[state.count].address = address;
        state.live[state.count++].of_target = state.in_target;
    }
    return address;
}

static void forget(uintptr_t address)
{
    for (size_t i = 0; i < state.count; i++)
        if ((uintptr_t)state.live[i].address == address)
            state.live[i] = state.live[--state.count];
}

// NOLINTBEGIN: the linker's names, and the C library's signatures
#define DECLARE(type, name, ...)                                                                   \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#define WRAP(operation, failure, type, name, arguments, ...)                                       \
    DECLARE(type, name, __VA_ARGS__)                                                               \
    {                                                                                              \
        return strikes(operation) ? (failure) : __real_##name arguments;                           \
    }

WRAP(READS, -1, ssize_t, read, (fd, into, size), int fd, void *into, size_t size)
WRAP(READS, -1, ssize_t, pread, (fd, into, size, at), int fd, void *into, size_t size, off_t at)
WRAP(READS, -1, int, stat, (path, status), const char *path, struct stat *status)
WRAP(READS, -1, int, lstat, (path, status), const char *path, struct stat *status)
WRAP(READS, -1, int, fstat, (fd, status), int fd, struct stat *status)
WRAP(READS, -1, int, access, (path, mode), const char *path, int mode)
WRAP(READS, -1, int, unlink, (path), const char *path)
WRAP(READS, NULL, DIR *, opendir, (path), const char *path)
WRAP(READS, NULL, DIR *, fdopendir, (fd), int fd)
WRAP(WRITES, -1, int, mkdir, (path, mode), const char *path, mode_t mode)
WRAP(WRITES, NULL, char *, mkdtemp, (path), char *path)
WRAP(WRITES, -1, int, rename, (from, to), const char *from, const char *to)
WRAP(WRITES, -1, int, link, (from, to), const char *from, const char *to)
WRAP(WRITES, -1, int, linkat, (a, from, b, to, flags), int a, const char *from, int b,
     const char *to, int flags)

/* Half of it gets there. */
DECLARE(ssize_t, write, int fd, const void *bytes, size_t size)
{
    if (!strikes(WRITES))
        return __real_write(fd, bytes, size);
    const int error = errno;
    __real_write(fd, bytes, size / 2);
    errno = error;
    return -1;
}

DECLARE(int, open, const char *path, int flags, ...)
{
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    /* A walk tries 256 folders, and those that are not there are all alike. */
    const bool counts = creates || !(flags & O_DIRECTORY) || __real_access(path, F_OK) == 0;
    return counts && strikes(creates ? WRITES : READS) ? -1 : __real_open(path, flags, 0666);
}

DECLARE(int, fcntl, int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    const bool locks = command == F_SETLK || command == F_GETLK || command == F_OFD_SETLK ||
                       command == F_OFD_GETLK;
    return strikes(locks ? LOCKS : READS) ? -1 : __real_fcntl(fd, command, argument);
}

DECLARE(void *, malloc, size_t size)
{
    return strikes(ALLOCATES) ? NULL : note(__real_malloc(size));
}

DECLARE(void *, calloc, size_t count, size_t size)
{
    return strikes(ALLOCATES) ? NULL : note(__real_calloc(count, size));
}

DECLARE(void *, realloc, void *old, size_t size)
{
    if (strikes(ALLOCATES))
        return NULL;
    forget((uintptr_t)old);
    return note(__real_realloc(old, size));
}

DECLARE(void, free, void *address)
{
    forget((uintptr_t)address);
    __real_free(address);
}

DECLARE(const struct target *, target_of, cl_device_id device, const struct digest_memory *memory,
        cl_int *status)
{
    state.in_target = true;
    const struct target *target = __real_target_of(device, memory, status);
    state.in_target = false;
    for (size_t i = state.count; target && i-- > 0;)
        if (state.live[i].of_target)
            state.live[i] = state.live[--state.count];
    return target;
}
// NOLINTEND
