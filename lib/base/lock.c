#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int lock_open(const char *path)
{
    return (int)TEMP_FAILURE_RETRY(
        open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK, 0666));
}

static struct flock range(short type, uint32_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

enum lock_state lock_try(int fd, uint32_t byte)
{
    struct flock lock = range(F_WRLCK, byte);
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &lock)) == 0)
        return LOCK_FREE;
    return errno == EAGAIN || errno == EACCES ? LOCK_TAKEN : LOCK_BROKEN;
}

enum lock_state lock_peek(int fd, uint32_t byte)
{
    struct flock lock = range(F_WRLCK, byte);
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, &lock)) != 0)
        return LOCK_BROKEN;
    return lock.l_type == F_UNLCK ? LOCK_FREE : LOCK_TAKEN;
}

void lock_release(int fd, uint32_t byte)
{
    struct flock lock = range(F_UNLCK, byte);
    fcntl(fd, F_OFD_SETLK, &lock);
}
