/* Entries that travel between machines, in a pack or through the remote. */
#ifndef CLCC_SHARE_SHARE_H
#define CLCC_SHARE_SHARE_H

#include "store/entry.h"
#include "vendor/vendor.h"

/* Ranks two entries of one key: the better one gets the higher number. Readers pass over an entry
 * whose writer made fewer checks (store/meta.h). So the checks count first, and then how
 * finished the entry is. */
uint64_t entry_finish(const struct entry_content *entry);

/* The same, but between two equally finished entries, the one that has its source ranks higher. */
uint64_t entry_worth(const struct entry_content *entry);

/* Call this for every entry that leaves the machine. It takes out the headers that were not read
 * (see readable_text), and the values that vendor/registry.h keeps from being stored, which an
 * entry of an earlier release may have. */
void entry_take_out_private(struct entry_content *entry);

/* Takes the source, the headers and the logs out of an entry. It fails when the binary itself holds
 * the source text. */
bool entry_strip(struct entry_content *entry, struct error *error);

/* Stores an entry from elsewhere as the settings say, unless the cache has one that is as good.
 * Call cache_can_store first. */
bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error);

/* ---- What a compiler can read ----
 *
 * The files that one driver's compiler can read when it builds a program.
 *
 * An entry lists every file that any driver might pick for an include, even under `#if 0`. What
 * leaves the machine gets only those that the entry's own compiler can read. No other #if
 * counts as false, since a pack's source may be built with other options, and by any driver. */

/* A program as an entry's SRCE, INCL and HDRS describe it. */
struct program_text {
    const char *name;
    struct span source;
    struct span includes;
    struct span headers;
    struct span constants; /* a module's */
    const char *doubt;     /* the name of a header of which the driver may have read either copy */
};

struct program_text program_text_of(const struct entry_content *entry, const char *name);

/* Returns the program with only the includes that lead to a file that is picked, and with outlines
 * (key/scan_graph.h) for the headers that are not read. Its `doubt` is set if it is not known which
 * of two files is picked. Without a vendor, the working directory comes last. */
struct program_text readable_text(const struct program_text *program, const struct vendor *vendor);

#endif
