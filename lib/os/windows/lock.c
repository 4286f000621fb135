#include "os/lock.h"

#include <errno.h>

#include "os/windows/wide.h"

int lock_open(const char *path)
{
    return descriptor_of(
        open_shared(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT));
}

static enum lock_state take_byte(int fd, uint32_t first, uint32_t count)
{
    OVERLAPPED place = {.Offset = first};
    if (LockFileEx(handle_of(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, count, 0,
                   &place))
        return LOCK_FREE;
    if (GetLastError() == ERROR_LOCK_VIOLATION)
        return LOCK_TAKEN;
    errno = fd < 0 ? EBADF : ENOLCK;
    return LOCK_BROKEN;
}

enum lock_state lock_try(int fd, uint32_t byte)
{
    return take_byte(fd, byte, 1);
}

/* A lock cannot be asked for, so it is taken for a moment. */
enum lock_state lock_peek(int fd, uint32_t byte)
{
    const enum lock_state state = lock_try(fd, byte);
    if (state == LOCK_FREE)
        lock_release(fd, byte);
    return state;
}

void lock_release(int fd, uint32_t byte)
{
    OVERLAPPED place = {.Offset = byte};
    UnlockFileEx(handle_of(fd), 0, 1, 0, &place);
}

/* No other process gets the descriptor, since there are no forks. */
enum lock_state lock_try_for_process(int fd)
{
    return take_byte(fd, 0, UINT32_MAX);
}
