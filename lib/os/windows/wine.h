/* Under Wine, OpenCL.dll passes each call to the host's own driver, which runs in this process.
 * That driver has the host's libraries, paths, environment and working directory, so these are what
 * a key must cover. */
#ifndef CLCC_OS_WINDOWS_WINE_H
#define CLCC_OS_WINDOWS_WINE_H

#include <stdint.h>

#include "base/buf.h"

enum host {
    HOST_WINDOWS, /* also under Wine, if the process has an OpenCL.dll that is made for Windows */
    HOST_LINUX,
    HOST_OTHER /* Wine on a system that clcc cannot examine */
};

enum host wine_host(void);

/* The rest is for HOST_LINUX. */

/* Appends one of the files about this process, such as "maps". */
bool wine_read_own(const char *name, struct buf *content);

/* Opens a folder as the host does, and gives the host's descriptor, or -1. */
int wine_open_folder(const char *path, int lowest);
void wine_close(int fd);

/* Whether the host finds a file by this name, in which letter case and backslashes count. */
bool wine_host_finds(const char *folder, const char *name);

/* Makes the host's working directory that of Windows. */
void wine_follow_folder(void);

#endif
