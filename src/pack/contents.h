/* Reading a whole pack, for the commands that take one. */
#ifndef CLCC_PACK_CONTENTS_H
#define CLCC_PACK_CONTENTS_H

#include "catalog/catalog.h"
#include "store/pack.h"

/* Whether the file is meant to be a pack: it starts like one, or is named like one. */
bool is_pack_operand(const char *path);

/* Checks every byte, and visits each item of a known kind with all its sections, which last for
 * the visit. `visit` may be NULL. False at the first fault. */
bool pack_visit(const char *path,
                void (*visit)(enum pack_kind kind, const struct entry_content *content, void *data),
                void *data, struct error *error);

/* ---- Listing a pack ---- */

/* `clcc show PACK`: a table of its programs and their targets, then the entries that have no name.
 * With
 * --json, `describe` gives each entry's object. Exits when the pack is damaged. */
void show_pack(const struct catalog_query *query, json_t *(*describe)(const struct stored *stored));

#endif
