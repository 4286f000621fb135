/* The header files that scans have read: each is read, hashed and lexed once, however many
 * includes name it and by whatever paths.
 *
 * A file is known by its stamp, so one that has been touched is read anew. That lets one table
 * serve many scans in a row. A zeroed table is ready. Not thread-safe. */
#ifndef CLCC_KEY_HEADERS_H
#define CLCC_KEY_HEADERS_H

#include "base/cause.h"
#include "base/hash.h"
#include "base/map.h"
#include "key/lexer.h"
#include "os/file.h"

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

#endif
