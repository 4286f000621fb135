/* The part of os/tool/files.h that is the same on every system. */

#include "os/file.h"
#include "os/tool/files.h"

bool file_read_start(const char *path, char *text, size_t size)
{
    struct file_status status;
    const int fd = file_open_regular(path, &status, NULL);
    const ptrdiff_t got = fd >= 0 ? file_read_at(fd, text, size - 1, 0) : 0;
    text[got > 0 ? got : 0] = '\0';
    file_close(fd);
    return fd >= 0;
}
