/* The compile lock, which makes sure that a key is compiled only once. Whoever is about to compile
 * a key takes its lock, and others that miss the same key wait.
 *
 * Between processes, the lock is on the file KEY.lock, beside the place of the entry. It is
 * released when its holder dies, and no child inherits it. Such a lock does not keep threads apart,
 * so a thread first takes a slot in a table of its process.
 *
 * The wait is bounded, and ends at once if the holder has been stopped. A build without the lock
 * is still correct, so no failure is reported. A zeroed lock is safe to release. */
#ifndef CLCC_STORE_COMPILE_LOCK_H
#define CLCC_STORE_COMPILE_LOCK_H

#include "store/store.h"

struct compile_lock {
    uint64_t slot_value; /* 0: no slot is held */
    bool has_file;       /* the lock is held, and not just waited for */
    bool has_waited;
    int fd;
    struct buf path;
};

/* Call store_prepare first. Another process may have stored the entry in the meantime, so look it
 * up again afterwards. */
void compile_lock_take(struct compile_lock *lock, const char *dir, struct digest key,
                       uint64_t patience_ns);

void compile_lock_release(struct compile_lock *lock);

#endif
