/* A recorded program may be compiled among copies of its headers (recording/placement.h). They lie
 * under a folder called RECORDED_ROOT, which stands for "/", and so does the working directory.
 * The entry must tell of the original paths all the same. */
#ifndef CLCC_BACKEND_DRIVER_RECORDED_PATHS_H
#define CLCC_BACKEND_DRIVER_RECORDED_PATHS_H

#include "flow/build.h"

#define RECORDED_ROOT "clcc-recorded-root"

/* The relative path to that folder from the copy of `directory`, which is "" for the root. */
const char *recorded_way_to_root(struct arena *arena, const char *directory);

/* These two take the copies' paths out of a result, and out of the entry that is made of it. They
 * do nothing to a build that was made anywhere else. */
void recorded_paths_restore(const struct plan *plan, struct result *result);
entry_editor recorded_paths_edit;

#endif
