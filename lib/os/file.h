/* Files, used as a guest in someone else's process must use them. Every descriptor is
 * close-on-exec, interrupted calls are retried, and no write raises SIGXFSZ.
 *
 * An open file is a descriptor: an int, where -1 means none. Close it with file_close. A function
 * that takes no `struct error` leaves the cause of a failure in errno. */
#ifndef CLCC_OS_FILE_H
#define CLCC_OS_FILE_H

#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"
#define FILE_NULL "/dev/null"
#define FILE_STANDARD_INPUT "/dev/stdin"
#define LONGEST_FILE_NAME 255

enum {
    FILE_STDIN,
    FILE_STDOUT,
    FILE_STDERR
};

enum file_kind {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_LINK,
    FILE_OTHER,
};

/* Equal stamps mean that a file has not been touched. It has no padding, so it can be hashed. */
struct stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns;
};

struct file_status {
    enum file_kind kind;
    struct stamp stamp;
    uint32_t owner;
    bool is_open_to_all; /* users outside its group have some right to it */
    bool is_deleted;     /* it is open, but has no name any more */
};

static inline struct span stamp_span(const struct stamp *stamp)
{
    return (struct span){(const char *)stamp, sizeof *stamp};
}

/* Whether both stamps are of one file, even if it has changed in between. */
static inline bool stamp_same_file(const struct stamp *a, const struct stamp *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* These three zero the status when they fail. Only file_link_status does not follow a link. */
bool file_status(const char *path, struct file_status *status);
bool file_link_status(const char *path, struct file_status *status);
bool file_status_fd(int fd, struct file_status *status);

/* Follows links. It gives FILE_ABSENT for every failure. */
enum file_kind file_kind(const char *path);

enum {
    MAY_READ = 1,
    MAY_WRITE = 2,
    MAY_RUN = 4 /* or enter, for a folder */
};

/* Whether the user who started this process has all of these rights to a file or folder. */
bool file_allows(const char *path, unsigned rights);

static inline bool file_exists(const char *path)
{
    return file_allows(path, 0);
}

/* Unlike file_allows, this asks about the user whose rights the process has. */
bool file_is_writable(const char *path);

/* Opens anything for reading. Only with `may_wait` does it wait for the other end of a FIFO. */
int file_open(const char *path, bool may_wait);

/* Reads on from where the last call has stopped. Returns the number of bytes, 0 at the end, or -1.
 */
ptrdiff_t file_read_some(int fd, char *into, size_t size);

/* Opens a regular file for reading, and never waits for a FIFO. Anything else is FAULT_INVALID. */
int file_open_regular(const char *path, struct file_status *status, struct error *error);

/* Gives a second descriptor of the file, numbered `lowest` or above. */
int file_duplicate(int fd, int lowest);

/* Accepts -1, and leaves errno as it is. Locks held through the descriptor are released. */
void file_close(int fd);

/* Reads up to `size` bytes at `offset`, and returns how many there were, or -1. */
ptrdiff_t file_read_at(int fd, char *into, size_t size, uint64_t offset);

/* A stretch of a file, or of memory where `fd` is -1. */
struct region {
    int fd;
    const char *memory;
    uint64_t offset;
    uint64_t size;
};

/* The same as file_read_at, but within the region. */
ptrdiff_t region_read(const struct region *region, char *into, size_t size, uint64_t offset);

/* Appends a regular file to `out`. More than `limit` bytes is FAULT_TOO_LARGE. */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *error);

/* The same for a file that a user has named, which may be a pipe. With `any_size`, the limit holds
 * only for what is not a regular file. */
bool file_read_any(const char *path, size_t limit, bool any_size, struct buf *out,
                   struct error *error);

/* Hashes the rest of an open file, in bounded memory. */
bool file_hash(int fd, struct digest *digest);

/* Writes all of the bytes. */
bool file_write_fd(int fd, struct span bytes);

/* Writes once to the end of the file, which is created if need be. Gives the new size, or 0. */
uint64_t file_append(const char *path, struct span bytes);

/* Sets the time of an open file's last change to now. */
void file_touch(int fd);

/* Makes a file that is on no disk, with these bytes in it. */
int file_in_memory(struct span bytes);

enum publish {
    PUBLISH_IF_ABSENT, /* an existing file wins, and that is success */
    PUBLISH_REPLACE,
    PUBLISH_AS_BEFORE, /* replace, and keep the permissions and the owner of the existing file */
};

/* The end of the name of a file that file_publish has not finished. */
#define TEMPORARY_SUFFIX ".tmp"

/* Writes a file so that readers see all of it or nothing. Where the file system allows, it has no
 * name while it is written, so that a killed writer leaves nothing behind. It is called
 * PATH.<32 hex digits>.tmp only when it has to be renamed. */
bool file_publish(const char *path, struct span bytes, enum publish how, struct error *error);

/* Moves a file or a folder to a name that is not in use. */
bool file_rename(const char *from, const char *to);

/* Deletes a file or a link. For a folder it fails with EISDIR. */
bool file_remove(const char *path);

#endif
