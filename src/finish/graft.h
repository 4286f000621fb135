/* Adding launch variants to a draft, from a folder of PoCL's cache. */
#ifndef CLCC_FINISH_GRAFT_H
#define CLCC_FINISH_GRAFT_H

#include "finish/draft.h"
#include "finish/wishes.h"

/* Makes the kernels' descriptions say what the binary holds. */
void graft_refresh(struct draft *draft);

/* Adds the wished-for variants that the folder has and, `with_extras`, its others, as far as the
 * limit allows. The new binary is test-loaded. `folder` may be NULL. False after a fault. */
bool graft_from(struct draft *draft, const char *folder, struct span wishes, bool with_extras);

/* Where a kernel has more variants than the limit, as a binary taken over a well-used driver cache
 * may, drops some that are neither wished for nor of its local sizes. False after a fault. */
bool graft_prune(struct draft *draft, struct span wishes);

/* Records that a launch has been dealt with, so that no application asks for it again. */
void graft_mark(struct draft *draft, struct wish wish);

bool graft_has(const struct draft *draft, struct wish wish);

#endif
