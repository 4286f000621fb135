/* The digest of a file's content, remembered by its stamp so that a large library is read once
 * per installation and not once per process. */
#ifndef CLCC_BASE_FILE_DIGEST_H
#define CLCC_BASE_FILE_DIGEST_H

#include "base/error.h"
#include "base/hash.h"

struct digest_memory {
    const char *folder; /* NULL: remember nothing */
    /* Called before a write; false forbids it. */
    bool (*make_writable)(const void *owner);
    const void *owner;
};

bool file_digest(const char *path, const struct digest_memory *memory, struct digest *digest,
                 struct error *error);

#endif
