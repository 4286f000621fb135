/* The option string that reaches the driver. It is the caller's own, with five changes:
 *
 * - Drivers disagree about quoting. So an -I folder with a space or the like in its name is opened,
 *   and goes by an alias (os/folder.h) for as long as the build takes.
 * - For a build, embedded headers are written to a folder. Its alias becomes the first -I.
 * - A load gets the options that keep the rule for uneven work-groups (work_groups.h).
 * - If the driver would warn about a folder that clcc has added, it gets an option that stops it.
 * - If the driver's own cache could answer with a stale build, a -D with the key in it makes that
 *   cache miss. This -D is called the salt. */
#ifndef CLCC_FLOW_DRIVER_OPTIONS_H
#define CLCC_FLOW_DRIVER_OPTIONS_H

#include "base/arena.h"
#include "flow/build.h"

/* ---- Embedded headers ----
 *
 * Writes embedded headers as files into a private folder, which lasts as long as a source build.
 * The texts stay in memory where they can, so that a process that is killed leaves none behind. */

/* A zeroed one is safe to remove. */
struct header_folder {
    const char *path;
    VEC(const char *) made; /* the files and folders in it, in the order of their creation */
    VEC(int) files;         /* in memory */
    int hold;
};

/* Whether a file of that name stays inside the folder. */
bool header_name_is_safe(struct span name);

/* `embedded` is a record as in key/scan_graph.h. It fails if a name is not safe, or a header cannot
 * be written. */
bool header_folder_create(struct header_folder *folder, struct arena *arena, struct span embedded);

/* ---- The options ---- */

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

enum options_use {
    OPTIONS_FOR_LOAD,
    OPTIONS_FOR_SOURCE,
    OPTIONS_FOR_OWN_FOLDER, /* a source build, with a salt that no other build has */
    OPTIONS_FOR_OFFLINE,    /* a compiler that is no driver */
};

/* Decides which of the caller's folders will get an alias. Their names then stay out of the key. */
void driver_options_choose_aliases(struct options *options);

/* Fails when it cannot get memory, a descriptor or a folder for the headers. Call
 * driver_options_close even then. */
bool driver_options_open(struct driver_options *options, const struct build *build,
                         enum options_use use);

/* Takes the salt out of a text that the driver has returned. */
void driver_options_unsalt(struct buf *text);

/* Takes the salt out of a log, and puts the folders' real names in place of their aliases. */
void driver_options_restore(const struct driver_options *options, struct buf *log);

void driver_options_close(struct driver_options *options);

#endif
