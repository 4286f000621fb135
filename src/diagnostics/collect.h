/* The diagnostics of one program on any number of devices, each listed once. Start zeroed. */
#ifndef CLCC_DIAGNOSTICS_COLLECT_H
#define CLCC_DIAGNOSTICS_COLLECT_H

#include "diagnostics/sources.h"

struct collection {
    VEC(struct diagnostic *) all;
    struct location program; /* the source's path, for diagnostics that have no place */
    size_t devices;
    struct map known;
};

/* A build that failed with no error in its log gets one, from the cause. `file` is as for
 * sources_of_stored. */
void collect_stored(struct collection *collection, const struct stored *stored, const char *file);

/* The collection borrows from the build. */
void collect_build(struct collection *collection, const struct build *build,
                   const struct result *result);

#endif
