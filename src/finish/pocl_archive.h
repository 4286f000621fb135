/* PoCL's binary is an archive of its cache folder. In versions 9 to 11:
 *
 *     binary = header, (u64 size, bytes)*, kernel*       the header counts both
 *     kernel = u64 size of it all, u64 size of its files, u32, u32 name_size, name, ..., file*
 *     file   = u32 path_size, path, u32 size, content
 *
 * Adding and removing files gives an entry exactly the variants that are wanted, without a
 * compiler. */
#ifndef CLCC_FINISH_POCL_ARCHIVE_H
#define CLCC_FINISH_POCL_ARCHIVE_H

#include "base/buf.h"

bool pocl_archive_is_known(struct span binary);

/* False, leaving the binary as it was, when its layout is not known or it has no such kernel. */
bool pocl_archive_add(struct buf *binary, const char *kernel, const char *path,
                      struct span content);

/* The same for a file that is there. */
bool pocl_archive_remove(struct buf *binary, const char *kernel, const char *path);

#endif
