/* A compiled text, by line, and its #line directives.
 *
 * A physical line is one of the text. A presumed one is what #line makes of it. Most drivers
 * report presumed lines, and some physical ones. */
#ifndef CLCC_DIAGNOSTICS_LINES_H
#define CLCC_DIAGNOSTICS_LINES_H

#include <stdint.h>

#include "base/arena.h"

/* From `physical` on, up to the next one, lines count from `presumed`. */
struct line_mark {
    uint64_t physical;
    uint64_t presumed;
    const char *path; /* NULL: the text's own */
};

struct lines {
    VEC(struct span) at;
    VEC(struct line_mark) marks; /* the first stands for the top of the text */
    bool uncertain;              /* a #line is under an #if, or takes a macro */
};

struct lines lines_read(struct span text);

/* The mark in force at a physical line. */
const struct line_mark *lines_mark_at(const struct lines *lines, uint64_t physical);

/* How many physical lines are presumed to be line `presumed` of `path`; sets the last of them. */
size_t lines_find(const struct lines *lines, const char *path, uint64_t presumed,
                  uint64_t *physical);

#endif
