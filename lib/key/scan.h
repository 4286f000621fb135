/* The include scanner: from a source and its options to the graph of every file that any driver
 * could read for it, and a digest of that graph. docs/key.md gives the rules.
 *
 * Fill a scan_input, call scan_run on a zeroed scan, and scan_free it whatever the result. The
 * scan points into the input's source, options and header table. */
#ifndef CLCC_KEY_SCAN_H
#define CLCC_KEY_SCAN_H

#include "base/buf.h"
#include "key/headers.h"
#include "key/options.h"

struct scan_input {
    struct span source;
    const struct options *options;
    bool system_folders;          /* the driver falls back on /usr/local/include and /usr/include */
    struct header_table *headers; /* to share between scans; NULL for one of the scan's own */
    struct span embedded;         /* a record with a "header" record each, of "name" and "text" */
};

enum place {
    PLACE_ABSOLUTE,
    PLACE_INCLUDER,
    PLACE_CURRENT,
    PLACE_FOLDER,
    PLACE_DRIVER_FOLDER,
    PLACE_SYSTEM,
    PLACE_EMBEDDED,
};

/* One file that an include could pick. */
struct candidate {
    struct scan_node *node;
    const char *path; /* as a compiler would put it together */
    enum place place;
    size_t folder; /* which -I, for PLACE_FOLDER and PLACE_DRIVER_FOLDER */
};

/* One name that a directive asks for. A computed include may have several. */
struct scan_edge {
    const struct directive *directive;
    struct span name;
    enum include_form form;
    VEC(struct candidate) candidates; /* never empty */
};

/* A file in a folder: the same file linked into another folder has other neighbours. */
struct scan_node {
    const struct header *header;
    const char *path; /* the first that reached it; NULL for the source */
    enum include_use use;
    bool embedded;
    size_t index;
    VEC(struct scan_edge) edges;
};

struct scan {
    struct scan_input input;
    VEC(struct scan_node *) nodes; /* the source, then the files in the order found */
    struct digest digest;
    bool uses_path;
    bool imports;
    bool includes_next;
    bool endless; /* it stopped at a pipe or a device, which a compiler might read for ever */

    struct arena arena;
    struct header source;
    struct header_table own_headers;
};

/* False, with the cause, when the build cannot be cached. `nodes` then holds what was found. */
bool scan_run(struct scan *scan, const struct scan_input *input, struct cause *cause);

/* For an input that includes nothing: a SPIR-V module, or none at all. */
void scan_skip(struct scan *scan, const struct scan_input *input);

/* Scans again. False when any file was touched or any include now resolves differently. */
bool scan_unchanged(const struct scan *scan, struct cause *cause);

void scan_free(struct scan *scan);

/* Sets `digest` from the finished graph. In scan_digest.c. */
bool scan_digest(struct scan *scan, struct cause *cause);

/* Appends a header to a record for scan_input. */
void embedded_add(struct buf *embedded, struct span name, struct span text);

/* "includer", "current", "-I" and so on. */
const char *place_name(enum place place);

#endif
