/* What the include scanner (key/scan.h) is given, and the graph of files that it builds. */
#ifndef CLCC_KEY_SCAN_GRAPH_H
#define CLCC_KEY_SCAN_GRAPH_H

#include "base/buf.h"
#include "base/cause.h"
#include "base/hash.h"
#include "base/map.h"
#include "key/lexer.h"
#include "key/options.h"
#include "os/file.h"

/* ---- The headers that have been read ----
 *
 * The header files that scans have read: each is read, hashed and lexed once, however many
 * includes name it and by whatever paths.
 *
 * A file is known by its stamp, so one that has been touched is read anew. That lets one table
 * serve many scans in a row. A zeroed table is ready. Not thread-safe. */

/* A pack has an outline in the place of a header that its compiler could not read. The outline has
 * that header's includes, and starts with this text and its digest. It counts as that header in a
 * key, so the program can be compiled again. A compiler that reads it fails. */
#define OUTLINE_MARK "#error clcc has left out this header, whose digest is "

static inline bool header_is_outline(struct span text)
{
    return span_starts(text, OUTLINE_MARK) && text.size > strlen(OUTLINE_MARK) + DIGEST_DIGITS;
}

struct header {
    struct stamp stamp;
    struct span text;
    struct digest digest;
    struct lexed lexed;
};

struct header_table {
    struct arena arena;
    struct map by_stamp;
};

void header_table_free(struct header_table *table);

/* `status` is what file_status gave for `path`. NULL, with the cause, when it cannot be read. */
const struct header *header_table_get(struct header_table *table, const char *path,
                                      const struct file_status *status, struct cause *cause);

/* ---- The graph ---- */

struct scan_input {
    struct span source;
    const struct options *options;
    bool system_folders;          /* the driver falls back on /usr/local/include and /usr/include */
    struct header_table *headers; /* to share between scans; NULL for one of the scan's own */
    struct span embedded;         /* a record with a "header" record each, of "name" and "text" */
    /* Folders that the driver searches after each -I, as in CPATH: the separator follows each, and
     * an empty one is the working directory. May be NULL. */
    const char *variable_folders;
    bool skips_current_folder; /* a file in the working directory is not found without an -I */
};

enum place {
    PLACE_ABSOLUTE,
    PLACE_INCLUDER,
    PLACE_CURRENT,
    PLACE_FOLDER,
    PLACE_DRIVER_FOLDER,
    PLACE_SYSTEM,
    PLACE_EMBEDDED,
    PLACE_VARIABLE,
    PLACE_SOURCE_NAME, /* the folder of the name that an option gives to the source */
};

/* "includer", "current", "-I" and so on. */
static inline const char *place_name(enum place place)
{
    static const char *const names[] = {
        [PLACE_ABSOLUTE] = "absolute",       [PLACE_INCLUDER] = "includer",
        [PLACE_CURRENT] = "current",         [PLACE_FOLDER] = "-I",
        [PLACE_DRIVER_FOLDER] = "driver -I", [PLACE_SYSTEM] = "system",
        [PLACE_EMBEDDED] = "embedded",       [PLACE_VARIABLE] = "variable",
        [PLACE_SOURCE_NAME] = "source name",
    };
    return names[place];
}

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
    bool pastes;
    bool imports;
    bool includes_next;
    bool endless; /* it stopped at a pipe or a device, which a compiler might read for ever */

    struct arena arena;
    struct header source;
    struct header_table own_headers;
};

/* ---- Its digest ----
 *
 * The last part of a scan, which hashes the include graph. */

/* Sets the `digest` of a scan whose graph is complete. */
bool scan_digest(struct scan *scan, struct cause *cause);

#endif
