#ifndef CLCC_PACK_LISTING_H
#define CLCC_PACK_LISTING_H

#include "catalog.h"

/* `clcc show PACK`: its programs and their targets, then the entries that have no name. With
 * --json, `describe` gives each entry's object. Exits when the pack is damaged. */
void show_pack(const char *path, const text_list *devices,
               json_t *(*describe)(const struct stored *stored));

#endif
