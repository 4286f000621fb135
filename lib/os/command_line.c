#include "os/command_line.h"

#include "os/file.h"

bool command_line_read(struct buf *words)
{
    return file_read("/proc/self/cmdline", SIZE_MAX / 4, words, NULL);
}
