/* The pack file, version 1: many items in one, to be read in place. Numbers are little-endian.
 *
 *     pack   = header, row[count], item*
 *     header = "CLCCPAK\n", u32 version, u32 count, u64 size of the whole pack, u64 checksum
 *     row    = id[16], u32 kind, u32 its own index, u64 offset, u64 size, u64 checksum
 *
 * Rows are sorted by id, and the items follow in that order without gaps. Each checksum covers the
 * bytes of its header or row before it, so a look-up reads and checks only the rows of a binary
 * search. An item has the format of entry.h, with its id for a key. docs/internals.md has the
 * kinds.
 *
 * A zeroed pack, and one that failed to open, are safe to close. */
#ifndef CLCC_STORE_PACK_H
#define CLCC_STORE_PACK_H

#include "store/entry.h"

#define PACK_MAGIC "CLCCPAK\n"

enum {
    PACK_VERSION = 1,
    PACK_HEADER_SIZE = 32,
    PACK_ROW_SIZE = 48
};

enum pack_kind {
    PACK_ENTRY,
    PACK_PROGRAM,  /* a name, and the entries that it stands for; its id is pack_name_id */
    PACK_BUNDLE,   /* a source with its headers, to build from */
    PACK_PORTABLE, /* an entry for an architecture */
    PACK_OFFERS,   /* the portable entries of one recipe: see pack/offers.h */
    PACK_KIND_COUNT
};

static inline bool pack_kind_is_entry(uint32_t kind)
{
    return kind == PACK_ENTRY || kind == PACK_PORTABLE;
}

struct pack_row {
    struct digest id;
    uint32_t kind; /* enum pack_kind, or one of a later version */
    uint64_t offset;
    uint64_t size;
};

struct pack {
    const char *path; /* borrowed; NULL while the pack is not open */
    struct region bytes;
    uint32_t count;
};

/* From `memory` unless its data is NULL; `path` is then only for messages. The fault is
 * FAULT_ABSENT, FAULT_CORRUPT, FAULT_TOO_NEW or the system's. */
bool pack_open(struct pack *pack, const char *path, struct span memory, struct error *error);

bool pack_read_row(const struct pack *pack, uint32_t index, struct pack_row *row,
                   struct error *error);

/* The entry stays valid after pack_close. */
bool pack_open_item(const struct pack *pack, const struct pack_row *row, struct entry *entry,
                    struct error *error);

/* FAULT_ABSENT when there is no such item. PACK_ENTRY finds a portable entry too, whose id is never
 * a build's key. */
bool pack_find(const struct pack *pack, struct digest id, enum pack_kind kind, struct entry *entry,
               struct error *error);

/* Checks that the rows are in order and cover the file. The items' own checks are entry.h's. */
bool pack_check_rows(const struct pack *pack, struct error *error);

void pack_close(struct pack *pack);

struct digest pack_name_id(const char *name);

/* For writers. */
void pack_write_header(struct buf *out, uint32_t count, uint64_t size);
void pack_write_row(struct buf *out, uint32_t index, const struct pack_row *row);

#endif
