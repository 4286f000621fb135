/* Embedded headers as files, in a private folder, for as long as a source build takes. */
#ifndef CLCC_BUILD_HEADER_FOLDER_H
#define CLCC_BUILD_HEADER_FOLDER_H

#include "base/arena.h"

/* Zeroed, it is safe to remove. */
struct header_folder {
    const char *path;
    VEC(const char *) made; /* in order */
};

/* Whether a file of that name stays inside the folder. */
bool header_name_is_safe(struct span name);

/* `embedded` is as in key/scan.h. False for a name that is not safe, or when it cannot be written.
 */
bool header_folder_create(struct header_folder *folder, struct arena *arena, struct span embedded);

void header_folder_remove(struct header_folder *folder);

#endif
