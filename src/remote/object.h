/* What the remote holds under a key: an entry, with all of it compressed, and perhaps a signature
 * (keys.h). Nothing in it is believed before it has been checked. */
#ifndef CLCC_REMOTE_OBJECT_H
#define CLCC_REMOTE_OBJECT_H

#include "remote/site.h"
#include "store/entry.h"

/* From its first ENTRY_HEAD_SIZE bytes: how many may follow at most, so that a body that is no
 * entry, or has no end, is dropped at once. */
bool object_bound(const struct site *site, struct digest key, struct span start, uint64_t *most,
                  struct error *error);

/* Zeroed, it is safe to free. */
struct object {
    struct sections sections;
    bool is_signed;     /* by whomever */
    const char *signer; /* a trusted key, or "" */
};

/* Checks the signature, the size, every checksum, and that key and target are the content's. */
bool object_read(const struct site *site, struct digest key, struct span bytes,
                 struct object *object, struct error *error);

bool object_write(const struct site *site, const struct entry_content *entry, struct buf *bytes,
                  struct error *error);

#endif
