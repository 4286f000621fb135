/* The diagnostics of one program on any number of devices, each listed once. Start zeroed. */
#ifndef CLCC_DIAGNOSTICS_COLLECT_H
#define CLCC_DIAGNOSTICS_COLLECT_H

#include "diagnostics/sources.h"

struct collection {
    VEC(struct diagnostic *) all;
    struct position program; /* the source's path, for diagnostics that have no place */
    const char *variant;     /* its values in a matrix, or NULL */
    size_t devices;
    struct map known;
};

/* A build that failed with no error in its log gets one, from the cause. `file` is as for
 * sources_of_stored. */
void collect_stored(struct collection *collection, const struct stored *stored, const char *file);

void collect_log(struct collection *collection, const struct build_log *log);

/* Equal for diagnostics that say the same. */
struct span diagnostic_identity(const struct diagnostic *diagnostic);

/* The diagnostics that a command has printed for earlier programs. Start zeroed. */
struct repeats {
    struct map by_identity;
    VEC(struct repeat *) all;
};

/* Takes those diagnostics with a place out of the collection that have been printed already, as
 * those in a header often have, and counts them. */
void repeats_drop(struct repeats *repeats, struct collection *collection);

/* Says how often each was left out. */
void repeats_report(const struct repeats *repeats);

#endif
