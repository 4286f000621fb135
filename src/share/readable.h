/* The files that one driver's compiler can read when it builds a program.
 *
 * An entry lists every file that any driver might pick for an include, even under `#if 0`. What
 * leaves the machine gets only those that the entry's own compiler can read. No other #if
 * counts as false, since a pack's source may be built with other options, and by any driver. */
#ifndef CLCC_SHARE_READABLE_H
#define CLCC_SHARE_READABLE_H

#include "store/entry.h"
#include "vendor/vendor.h"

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
 * (key/headers.h) for the headers that are not read. Its `doubt` is set if it is not known which of
 * two files is picked. Without a vendor, the working directory comes last. */
struct program_text readable_text(const struct program_text *program, const struct vendor *vendor);

#endif
