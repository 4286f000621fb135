/* Making a pack. Add entries, programs and other packs to a zeroed packer in any order: the same
 * things give the same bytes. Everything lives in the tool's arena. */
#ifndef CLCC_PACK_PACKER_H
#define CLCC_PACK_PACKER_H

#include "base/map.h"
#include "pack/bundle.h"
#include "pack/programs.h"
#include "store/pack.h"

struct packer {
    bool strip_source;
    struct map by_id;
    VEC(struct packed_item *) items;
    struct program_table programs;
};

/* Of two with one key, the more finished stays. Exits when its source cannot be stripped. */
void packer_add_entry(struct packer *packer, const struct entry_content *entry);

struct named_program {
    const char *name;
    const char *origin;               /* the file, for messages */
    const char *source_digest;        /* for a link, of its files' digests */
    struct span key_fields;           /* of any target; for a link, of its first file */
    const struct program_text *texts; /* a source may be empty, where that was not kept */
    size_t count;
    const char *link_options; /* NULL for a program of one file that is not linked */
};

/* Gives a program its name. `entry` is NULL for its source alone; otherwise add that too. False,
 * with nothing changed, when the name stands for another program. */
bool packer_add_name(struct packer *packer, const struct named_program *program,
                     const struct entry_content *entry, struct error *error);

/* For one that has been read from another pack. */
void packer_add_bundle(struct packer *packer, const struct entry_content *bundle);

struct pack_totals {
    uint64_t entries;
    uint64_t programs;
};

struct pack_totals packer_write(struct packer *packer, struct buf *out);

#endif
