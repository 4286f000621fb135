/* The offers of a pack that is being made. See pack/offers.h. All is in the tool's arena. */
#ifndef CLCC_PACK_OFFER_TABLE_H
#define CLCC_PACK_OFFER_TABLE_H

#include "base/map.h"
#include "pack/offers.h"

struct offer_list {
    struct digest recipe;
    VEC(struct offer) offers;
};

struct offer_table {
    struct map by_recipe;
    VEC(struct offer_list *) lists;
};

/* Adds the offer of a portable entry, unless the table has it. */
void offer_table_add(struct offer_table *table, const struct entry_content *entry);

/* Writes the list's record, in a fixed order. */
void offer_list_write(struct offer_list *list, struct buf *record);

#endif
