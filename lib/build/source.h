/* Source text as the tool and the library take it in: one UTF-8 (or 8-bit) text, without a byte
 * order mark or closing NULs, so that the same program has the same key however it arrives. */
#ifndef CLCC_BUILD_SOURCE_H
#define CLCC_BUILD_SOURCE_H

#include "base/buf.h"
#include "base/error.h"

/* A SPIR-V module is checked, and left as it is. Past MAX_SOURCE_SIZE it fails, unless it is a
 * regular file and `any_size` is set. */
bool source_read(const char *path, bool any_size, struct buf *source, struct error *error);

/* The arguments are those of clCreateProgramWithSource. */
bool source_join(size_t count, const char *const *strings, const size_t *lengths,
                 struct buf *source, struct error *error);

#endif
