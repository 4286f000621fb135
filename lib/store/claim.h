/* Compiling once. Whoever is about to compile a key claims it, and others that miss it wait.
 *
 * Between processes the claim is a POSIX lock on KEY.lock, beside the entry's place: it dies with
 * its holder, and no child inherits it. Such locks do not tell threads apart, so those first take
 * a slot in a table of this process. Waiting is bounded, and ends at once for a holder that has
 * been stopped. Without a claim everything is still right, so no failure is reported.
 *
 * A zeroed claim is safe to release. */
#ifndef CLCC_STORE_CLAIM_H
#define CLCC_STORE_CLAIM_H

#include "store/store.h"

struct claim {
    uint64_t slot_value; /* 0: no slot is held */
    bool has_file;
    int fd;
    struct buf path;
};

/* After store_prepare. Another may have stored the entry meanwhile, so look again afterwards. */
void claim_take(struct claim *claim, const char *dir, struct digest key, uint64_t patience_ns);

void claim_release(struct claim *claim);

#endif
