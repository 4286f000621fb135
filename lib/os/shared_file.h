/* Files that belong to other code, such as a driver, and that clcc changes by their owner's rules.
 *
 * Nothing here creates a file, and no write raises SIGXFSZ. Close a descriptor with file_close. */
#ifndef CLCC_OS_SHARED_FILE_H
#define CLCC_OS_SHARED_FILE_H

#include "base/buf.h"

/* Sets `path` to the first file that this process has mapped into memory, and whose path ends in
 * one of the texts, a list that ends in NULL. It returns false if there is none. */
bool shared_file_find_mapped(const char *const *endings, struct buf *path);

/* Opens a regular file for reading and writing, or gives -1. */
int shared_file_open(const char *path);

/* Takes the whole file's lock of the flock kind, and waits no longer than `patience_ns` for it.
 * Unlock it before closing it, since a fork may hold a copy of the descriptor. */
bool shared_file_lock(int fd, uint64_t patience_ns);
void shared_file_unlock(int fd);

/* After a failure, some of the bytes may have been written. */
bool shared_file_write_at(int fd, struct span bytes, uint64_t offset);

/* Drops all that follows the first `size` bytes. */
bool shared_file_cut(int fd, uint64_t size);

#endif
