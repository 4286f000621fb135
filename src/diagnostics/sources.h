/* The texts that a build compiled, and the way from a driver's name for one to the user's. */
#ifndef CLCC_DIAGNOSTICS_SOURCES_H
#define CLCC_DIAGNOSTICS_SOURCES_H

#include <stdint.h>

#include "base/arena.h"
#include "catalog/catalog.h"
#include "diagnostics/parse.h"
#include "flow/build.h"

/* ---- Lines ----
 *
 * A compiled text, by line, and its #line directives.
 *
 * A physical line is one of the text. A presumed one is what #line makes of it. Most drivers
 * report presumed lines, and some physical ones. */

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

/* ---- Sources ---- */

struct source_file {
    const char *path; /* to show: valid from the present working directory */
    const char *digest;
    struct span text;             /* NULL data where it was not kept */
    struct source_file *includer; /* the first found; NULL for the source itself */
    uint64_t included_at;
    struct lines lines; /* read when first needed */
};

struct sources {
    struct source_file *source;
    VEC(struct source_file *) files; /* the source, then its headers */
    struct map by_logged_path;       /* absolute and tidy */
    const char *directory;           /* of the build that made the log */
    bool from_memory;
    bool physical_lines; /* the driver ignores #line */
};

/* `file` may be NULL; otherwise it is what to call the source. */
struct sources sources_of_stored(const struct stored *stored, const char *file);

/* What a compiler has said of a planned program. */
struct build_log {
    const struct plan *plan;
    const struct target *target;
    struct span log;
    struct span output;
    /* On a hit, the entry's key. Its log is that of an earlier build, perhaps of a tree that has
     * moved since, and its headers are then shown at today's paths. Otherwise NULL. */
    const struct digest *hit;
};

/* The log of a result of this process. */
struct build_log build_log_of(const struct build *build, const struct result *result);

/* What to call the program. */
const char *build_log_label(const struct build_log *log);

struct sources sources_of_log(const struct build_log *log);

/* Finds where a function is declared. If that cannot be told, the position has no path. */
struct position sources_find_function(struct sources *sources, const char *name);

/* Gives the diagnostic, its notes and its includers their real paths and their text. */
void sources_resolve(struct sources *sources, struct diagnostic *diagnostic);

#endif
