/* The sections of an entry that say what was built: for people and for `clcc why`, never for a
 * hit. docs/format.md lists the fields. */
#ifndef CLCC_BUILD_DESCRIBE_H
#define CLCC_BUILD_DESCRIBE_H

#include "build/build.h"
#include "store/meta.h"

/* Borrows from the build, and from `arena`. */
struct meta describe_meta(const struct build *build, const struct result *result,
                          struct arena *arena);

/* An "include" field for each file that each directive could pick. */
void describe_includes(struct buf *record, const struct scan *scan);

/* The text of each distinct header, in a field named by its digest. */
void describe_headers(struct buf *record, const struct scan *scan);

/* All sections. It borrows likewise, and is whole unless the arena has failed. */
struct entry_content describe_entry(const struct build *build, const struct result *result,
                                    struct arena *arena);

#endif
