/* Hashing a file's content. The digest of a large file is remembered under the file's stamp, so
 * that a library is read once per installation and not once per process. */
#ifndef CLCC_OS_FILE_DIGEST_H
#define CLCC_OS_FILE_DIGEST_H

#include "base/error.h"
#include "base/hash.h"

struct digest_memory {
    const char *folder; /* NULL: remember nothing */
    /* This is called before each write. If it returns false, nothing is written. */
    bool (*make_writable)(const void *owner);
    const void *owner;
};

bool file_digest(const char *path, const struct digest_memory *memory, struct digest *digest,
                 struct error *error);

#endif
