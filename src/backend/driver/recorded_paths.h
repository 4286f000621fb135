/* A recorded program may be compiled among copies of its headers (recording/placement.h). They lie
 * under a folder called RECORDED_ROOT, which stands for "/", and so does the working directory.
 * The entry must tell of the original paths all the same. */
#ifndef CLCC_BACKEND_DRIVER_RECORDED_PATHS_H
#define CLCC_BACKEND_DRIVER_RECORDED_PATHS_H

#include "flow/build.h"

#define RECORDED_ROOT "clcc-recorded-root"

/* The relative path to that folder from the copy of `directory`, which is "" for the root. */
const char *recorded_way_to_root(struct arena *arena, const char *directory);

/* Call this before a build is stored. It does nothing to one that was made anywhere else. */
void recorded_paths_restore(struct build *build);

#endif
