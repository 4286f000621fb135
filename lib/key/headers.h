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

#endif
