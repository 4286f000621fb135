/* Files, as a guest in someone else's process must use them: descriptors are close-on-exec,
 * interrupted calls are retried, and no write raises SIGXFSZ. */
#ifndef CLCC_BASE_FILE_H
#define CLCC_BASE_FILE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* Equal stamps mean that a file has not been touched. It has no padding, so it can be hashed. */
struct stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns;
};

struct stamp stamp_of(const struct stat *status);

static inline struct span stamp_span(const struct stamp *stamp)
{
    return (struct span){(const char *)stamp, sizeof *stamp};
}

/* Opens a regular file for reading, without ever waiting on a FIFO. -1 on failure; anything that
 * is not a regular file is FAULT_INVALID. */
int file_open_regular(const char *path, struct stat *status, struct error *error);

/* Reads up to `size` bytes at `offset` and returns how many there were, or -1 with errno set. */
ssize_t file_read_at(int fd, char *into, size_t size, uint64_t offset);

/* A stretch of a file, or of memory where `fd` is -1. */
struct region {
    int fd;
    const char *memory;
    uint64_t offset;
    uint64_t size;
};

/* file_read_at, within the region. */
ssize_t region_read(const struct region *region, char *into, size_t size, uint64_t offset);

/* Appends the rest of `fd` to `out`; more than `limit` bytes is FAULT_TOO_LARGE. */
bool file_read_fd(int fd, const char *path, size_t limit, struct buf *out, struct error *error);

/* The same for a regular file. */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *error);

/* Writes everything, or returns false with errno set. */
bool file_write_fd(int fd, struct span bytes);

/* One write to the end of the file, which is created if need be. Gives the new size, or 0. */
uint64_t file_append(const char *path, struct span bytes);

enum publish {
    PUBLISH_IF_ABSENT, /* an existing file wins, and that is success */
    PUBLISH_REPLACE,
};

/* The end of the name of a file that file_publish has not finished. */
#define TEMPORARY_SUFFIX ".tmp"

/* Readers see all of it or nothing. It is written without a name where the file system can, so that
 * a killed writer leaves nothing, and goes by PATH.<32 hex digits>.tmp only to be renamed. */
bool file_publish(const char *path, struct span bytes, enum publish how, struct error *error);

/* Creates the folder and its missing parents with `mode`. An existing folder is success. */
bool folder_create(const char *path, mode_t mode, struct error *error);

#endif
