/* The option string that reaches the driver. It is the caller's own, but for three things:
 *
 * - Drivers disagree about quoting, so an -I folder with a space or the like is opened, and
 *   named as /proc/self/fd/N for as long as the build takes.
 * - For a build, embedded headers are written to a folder, which is named in the same way, first.
 * - Where the driver's own cache could answer with a stale build, a -D of the key defeats it. */
#ifndef CLCC_BUILD_DRIVER_OPTIONS_H
#define CLCC_BUILD_DRIVER_OPTIONS_H

#include "build/build.h"
#include "build/header_folder.h"

struct folder_alias {
    int fd;
    const char *alias;
    const char *folder;
};

struct driver_options {
    const char *text; /* may be NULL, as the caller's may */
    VEC(struct folder_alias) aliases;
    struct header_folder headers;
    struct arena arena;
};

/* Marks the caller's folders that will get an alias, which takes them out of the key. */
void driver_options_claim_folders(struct options *options);

/* False without memory, descriptors or a folder for the headers. Close it either way. */
bool driver_options_open(struct driver_options *options, const struct build *build,
                         bool for_source);

/* Takes that -D, the salt, out of a driver's answer. */
void driver_options_unsalt(struct buf *text);

/* The same for a log, which also gets the folders' real names back. */
void driver_options_restore(const struct driver_options *options, struct buf *log);

void driver_options_close(struct driver_options *options);

#endif
