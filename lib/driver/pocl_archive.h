/* PoCL's binary is an archive of its cache folder. In versions 9 to 11:
 *
 *     binary = header, (u64 size, bytes)*, kernel*       the header counts both
 *     kernel = u64 size of it all, u64 size of its files, u32, u32 name_size, name, ..., file*
 *     file   = u32 path_size, path, u32 size, content
 *
 * Adding and removing files gives an entry exactly the variants that are wanted, without a
 * compiler. */
#ifndef CLCC_DRIVER_POCL_ARCHIVE_H
#define CLCC_DRIVER_POCL_ARCHIVE_H

#include "base/buf.h"

bool pocl_archive_is_known(struct span binary);

/* A process that builds the same source deletes program.bc before it writes its own. A binary for
 * a CPU that is taken in that moment lacks the file, and aborts whoever loads it. */
bool pocl_archive_lacks_program(struct span binary);

struct archive_edit {
    const char *kernel; /* NULL: every one */
    const char *drop;   /* "/VARIANT/": its code is left out; may be NULL */
    const char *path;   /* a file to add; may be NULL */
    struct span content;
};

/* Writes the changed binary. False when the layout is not known, or has no such kernel. */
bool pocl_archive_edit(struct span binary, const struct archive_edit *edit, struct buf *out);

#endif
