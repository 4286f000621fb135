/* Writing the sections of an entry that say what was built. They are for people and for `clcc why`,
 * and never decide a hit. docs/format.md lists the fields. */
#ifndef CLCC_FLOW_DESCRIBE_H
#define CLCC_FLOW_DESCRIBE_H

#include "flow/build.h"
#include "store/meta.h"

/* The result points into the build and into `arena`. */
struct meta describe_meta(const struct build *build, const struct result *result,
                          struct arena *arena);

/* Adds an "include" field for each file that each directive could pick. */
void describe_includes(struct buf *record, const struct scan *scan);

/* Adds the text of each distinct header, in a field whose name is the text's digest. */
void describe_headers(struct buf *record, const struct scan *scan);

/* Gives all sections of the entry. They point into the build, the result and the arena, and are
 * complete unless the arena has failed. */
struct entry_content describe_entry(const struct build *build, const struct result *result,
                                    struct arena *arena);

#endif
