/* Reading source text for the tool and the library. The result is one text in UTF-8 or an 8-bit
 * encoding, without a byte order mark and without NULs at its end. So a program has the same key
 * however it arrives. */
#ifndef CLCC_KEY_SOURCE_H
#define CLCC_KEY_SOURCE_H

#include "base/buf.h"
#include "base/error.h"

/* Reads a source file. A SPIR-V module is checked, and left as it is. A file larger than
 * MAX_SOURCE_SIZE fails, unless it is a regular file and `any_size` is set. */
bool source_read(const char *path, bool any_size, struct buf *source, struct error *error);

/* The arguments are those of clCreateProgramWithSource. */
bool source_join(size_t count, const char *const *strings, const size_t *lengths,
                 struct buf *source, struct error *error);

#endif
