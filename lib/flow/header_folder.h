/* Writes embedded headers as files into a private folder, which lasts as long as a source build.
 * The texts stay in memory where they can, so that a process that is killed leaves none behind. */
#ifndef CLCC_FLOW_HEADER_FOLDER_H
#define CLCC_FLOW_HEADER_FOLDER_H

#include "base/arena.h"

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

void header_folder_remove(struct header_folder *folder);

#endif
