#ifndef CLCC_PACK_LISTING_H
#define CLCC_PACK_LISTING_H

#include "catalog/catalog.h"

/* `clcc show PACK`: a table of its programs and their targets, then the entries that have no name.
 * With
 * --json, `describe` gives each entry's object. Exits when the pack is damaged. */
void show_pack(const struct catalog_query *query, json_t *(*describe)(const struct stored *stored));

#endif
