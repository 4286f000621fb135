/* A pack's names: each stands for one source, in a form per list of options, with a build per
 * target. docs/internals.md has the record. All text is in the tool's arena. */
#ifndef CLCC_PACK_PROGRAMS_H
#define CLCC_PACK_PROGRAMS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/map.h"

struct built {
    const char *target;
    const char *driver_options;
    struct digest key;
    const char *device;
    const char *driver;
    const char *variable_size; /* as the key has it; "" if the source does not use it */
};

struct form {
    const char *options;   /* as the key has them */
    const char *content;   /* a digest of its headers, constants and link options */
    const char *bundle;    /* the id of its source; "" when it has none */
    const char *no_source; /* then, why; "" if it was stripped */
    VEC(struct built) builds;
    const char *link_options; /* NULL unless it is linked */
    const char *offers;       /* the ids of its offers of portable entries, as a list of words */
    const char *layout; /* a digest of which header each include reads; "" if that is not known */
};

struct program_name {
    const char *name;
    const char *source; /* its digest */
    const char *origin; /* for messages only */
};

struct program {
    struct program_name id;
    VEC(struct form) forms;
};

struct program_table {
    struct map by_name;
    VEC(struct program *) all;
};

const struct form *programs_find_form(const struct program_table *table, const char *name,
                                      const char *options);

/* `ids` is a list of words, or NULL. */
void form_add_offers(struct form *form, const char *ids);

/* Merges the form in. False, with nothing changed, when the name stands for another program. */
bool programs_add(struct program_table *table, const struct program_name *id,
                  const struct form *form, struct error *error);

/* The record must stay. */
struct program program_read(struct span record, const char *origin);

/* In a fixed order, with only the builds and bundles that `has` confirms. False if none is left. */
bool program_write(struct program *program, bool (*has)(const void *data, struct digest id),
                   const void *data, struct buf *record);

#endif
