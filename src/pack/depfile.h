/* Dependency files, as make and ninja read them. Each file also gets an empty rule, so that
 * deleting one rebuilds the pack and does not stop the build. */
#ifndef CLCC_PACK_DEPFILE_H
#define CLCC_PACK_DEPFILE_H

#include "base/map.h"

struct depfile {
    struct map seen;
    VEC(const char *) files;
};

void depfile_add(struct depfile *depfile, const char *path);

/* Whether make and ninja both read the path back as it is, once it is escaped. */
bool depfile_can_name(const char *path);

/* A file that cannot be named makes the target always out of date, with a warning. */
struct span depfile_text(const struct depfile *depfile, const char *target);

#endif
