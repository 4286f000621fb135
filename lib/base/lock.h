/* Locks between processes: the bytes of one empty file, each held through a descriptor. A lock
 * goes when its descriptor is closed, so it dies with its holder. */
#ifndef CLCC_BASE_LOCK_H
#define CLCC_BASE_LOCK_H

#include <stdint.h>

enum lock_state {
    LOCK_FREE,
    LOCK_TAKEN,  /* by another */
    LOCK_BROKEN, /* the file system has no locks, or the file cannot be opened */
};

/* Creates the file if need be. -1 on failure, which the other functions take as LOCK_BROKEN. */
int lock_open(const char *path);

/* Gives the state that it found; after LOCK_FREE the caller holds the lock. It never waits. */
enum lock_state lock_try(int fd, uint32_t byte);

/* Only looks. */
enum lock_state lock_peek(int fd, uint32_t byte);

void lock_release(int fd, uint32_t byte);

#endif
