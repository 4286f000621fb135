/* The part of os/self.h that reads a file, which is why it is not in self.c. */
#include "os/self.h"

#include "os/file.h"

bool command_line_read(struct buf *words)
{
    return file_read("/proc/self/cmdline", SIZE_MAX / 4, words, NULL);
}
