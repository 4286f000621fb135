/* Locks between processes. For threads, see os/thread.h.
 *
 * A lock is one byte of an empty file, so one file can serve for many locks. Open the file with
 * lock_open, and take a byte with lock_try or lock_await. The lock belongs to the descriptor: it is
 * released by lock_release or file_close, or when its holder dies, and a fork shares it. */
#ifndef CLCC_OS_LOCK_H
#define CLCC_OS_LOCK_H

#include <stdint.h>

enum lock_state {
    LOCK_FREE,
    LOCK_TAKEN,   /* by another */
    LOCK_STALLED, /* by a process that is stopped; only lock_try_for_process tells this */
    LOCK_BROKEN,  /* the file cannot be opened, or its file system has no locks (ENOLCK) */
};

/* Creates the file if need be. It gives -1 on failure, for which the others give LOCK_BROKEN. */
int lock_open(const char *path);

/* Gives the state that it found, without waiting. After LOCK_FREE the caller holds the lock. */
enum lock_state lock_try(int fd, uint32_t byte);

/* Tries again and again while another holds the lock, but for no longer than `patience_ns`. */
enum lock_state lock_await(int fd, uint32_t byte, uint64_t patience_ns);

/* Gives the state, and takes nothing. */
enum lock_state lock_peek(int fd, uint32_t byte);

void lock_release(int fd, uint32_t byte);

/* Like lock_try, but it takes all bytes, and for the process instead of the descriptor. Use it
 * for a lock that is held for long inside an application, because the application's forks do not
 * share it. It does not keep threads apart, and closing any descriptor of the file releases it. */
enum lock_state lock_try_for_process(int fd);

#endif
