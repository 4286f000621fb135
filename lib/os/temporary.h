/* Private folders for temporary files. A process that is killed leaves its folder behind, and the
 * next one that makes a folder in the same place deletes it. */
#ifndef CLCC_OS_TEMPORARY_H
#define CLCC_OS_TEMPORARY_H

#include "base/arena.h"

/* Creates a folder in `parent`, or returns NULL. Nobody deletes it until `hold`, which may become
 * -1, is closed or this process ends. */
const char *temporary_folder_create(struct arena *arena, const char *parent, int *hold);

/* Makes `path` a link to a file in memory, which is gone with its descriptor or with this process.
 * Returns that descriptor, or -1. */
int temporary_file_create(const char *path, struct span bytes);

/* Deletes a folder and all that is in it, as far as it can. Links are not followed. On Windows only
 * the tool has this. */
void tree_remove(const char *path);

#endif
