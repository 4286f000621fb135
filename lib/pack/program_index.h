/* What the packs of a cache say about the program of one name. docs/internals.md has the records.
 *
 * A program has one form for each set of options that it was packed with. A form lists the entry
 * for each target, and may name a bundle, which holds the source and its headers.
 *
 * Set the arena and the name, and call program_index_read. Set the options before the other calls.
 */
#ifndef CLCC_PACK_PROGRAM_INDEX_H
#define CLCC_PACK_PROGRAM_INDEX_H

#include "store/cache.h"
#include "target/target.h"

/* Compares the "layout" fields of two forms. A pack of an earlier release has none. */
static inline bool layouts_agree(const char *a, const char *b)
{
    return !*a || !*b || strcmp(a, b) == 0;
}

/* One pack's record of the name. */
struct listing {
    const struct location *location;
    struct span record;
};

struct program_index {
    struct arena *arena;
    const char *name;
    const char *options;        /* as key_options_text writes them */
    const char *driver_options; /* likewise, those from the driver's variables */
    VEC(struct listing) listings;
    struct error trouble; /* with the first pack or entry that could not be used */
};

/* The first pack that has the name decides which program it is. Later packs may add binaries of
 * that same program. */
void program_index_read(struct program_index *index, const struct cache *cache);

void program_index_note_trouble(struct program_index *index, const struct error *error);

/* Finds the key of the packed entry for a target, and a device's largest global variable. */
bool program_index_key(const struct program_index *index, struct digest target,
                       uint64_t variable_size, struct digest *key);

/* Gives the ids of the program's offers of portable entries, as a list of words. */
const char *program_index_offers(const struct program_index *index);

/* Finds the bundle of these options' form or, without such a form, the program's only bundle. It
 * returns NULL if there is none. */
const struct listing *program_index_bundle(const struct program_index *index, struct digest *id);

/* Returns the options of the link, or NULL if the program was not linked. */
const char *program_index_link_options(const struct program_index *index);

/* Says that there is nothing for the target, and what there is instead. */
void program_index_explain(const struct program_index *index, const struct target *target,
                           struct error *error);

#endif
