#include "os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/file.h"
#include "os/retry.h"

int lock_open(const char *path)
{
    return UNINTERRUPTED(
        open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK, 0666));
}

static struct flock range(short type, uint32_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

enum lock_state lock_try(int fd, uint32_t byte)
{
    struct flock lock = range(F_WRLCK, byte);
    if (UNINTERRUPTED(fcntl(fd, F_OFD_SETLK, &lock)) == 0)
        return LOCK_FREE;
    return errno == EAGAIN || errno == EACCES ? LOCK_TAKEN : LOCK_BROKEN;
}

enum lock_state lock_peek(int fd, uint32_t byte)
{
    struct flock lock = range(F_WRLCK, byte);
    if (UNINTERRUPTED(fcntl(fd, F_OFD_GETLK, &lock)) != 0)
        return LOCK_BROKEN;
    return lock.l_type == F_UNLCK ? LOCK_FREE : LOCK_TAKEN;
}

void lock_release(int fd, uint32_t byte)
{
    struct flock lock = range(F_UNLCK, byte);
    fcntl(fd, F_OFD_SETLK, &lock);
}

static bool is_stopped(pid_t pid)
{
    char path[64];
    struct buf status = {0};
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)pid);
    /* The state follows the program's name, which is in parentheses. */
    const char *name_end =
        pid > 0 && file_read(path, 4096, &status, NULL) ? strrchr(buf_text(&status), ')') : NULL;
    const bool stopped = name_end && span_starts(span_of(name_end), ") T");
    buf_free(&status);
    return stopped;
}

enum lock_state lock_try_for_process(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_SETLK, &lock) == 0)
        return LOCK_FREE;
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
        return LOCK_BROKEN;
    if (fcntl(fd, F_GETLK, &lock) != 0)
        return LOCK_BROKEN;
    return lock.l_type != F_UNLCK && is_stopped(lock.l_pid) ? LOCK_STALLED : LOCK_TAKEN;
}
