#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/amount.h"
#include "os/retry.h"
#include "os/self.h"

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* `result` is that of the call that has filled `found`. */
static bool convert_status(int result, const struct stat *found, struct file_status *status)
{
    *status = (struct file_status){0};
    if (result != 0)
        return false;
    status->kind = S_ISREG(found->st_mode)   ? FILE_REGULAR
                   : S_ISDIR(found->st_mode) ? FILE_FOLDER
                   : S_ISLNK(found->st_mode) ? FILE_LINK
                                             : FILE_OTHER;
    status->stamp = (struct stamp){found->st_dev, found->st_ino, (uint64_t)found->st_size,
                                   nanoseconds(found->st_mtim), nanoseconds(found->st_ctim)};
    status->owner = found->st_uid;
    status->is_open_to_all = found->st_mode & S_IRWXO;
    status->is_deleted = found->st_nlink == 0;
    return true;
}

bool file_status(const char *path, struct file_status *status)
{
    struct stat found;
    return convert_status(stat(path, &found), &found, status);
}

bool file_link_status(const char *path, struct file_status *status)
{
    struct stat found;
    return convert_status(lstat(path, &found), &found, status);
}

bool file_status_fd(int fd, struct file_status *status)
{
    struct stat found;
    return convert_status(fstat(fd, &found), &found, status);
}

bool file_allows(const char *path, unsigned rights)
{
    return access(path, (rights & MAY_READ ? R_OK : 0) | (rights & MAY_WRITE ? W_OK : 0) |
                            (rights & MAY_RUN ? X_OK : 0)) == 0;
}

bool file_is_writable(const char *path)
{
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

int file_duplicate(int fd, int lowest)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, lowest);
}

void file_close(int fd)
{
    const int reason = errno;
    if (fd >= 0)
        close(fd);
    errno = reason;
}

void file_touch(int fd)
{
    futimens(fd, NULL);
}

bool file_remove(const char *path)
{
    return unlink(path) == 0;
}

static int open_retrying(const char *path, int flags)
{
    return UNINTERRUPTED(open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
}

int file_open(const char *path, bool may_wait)
{
    return may_wait ? UNINTERRUPTED(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY))
                    : open_retrying(path, O_RDONLY);
}

ptrdiff_t file_read_some(int fd, char *into, size_t size)
{
    return UNINTERRUPTED(read(fd, into, size));
}

bool file_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

ptrdiff_t file_read_at(int fd, char *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got =
            UNINTERRUPTED(pread(fd, into + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

bool file_write_fd(int fd, struct span bytes)
{
    while (bytes.size) {
        const ssize_t put = UNINTERRUPTED(write(fd, bytes.data, bytes.size));
        if (put < 0)
            return false;
        bytes = span_after(bytes, (size_t)put);
    }
    return true;
}

/* Writing past `ulimit -f` would kill the application. */
static bool write_within_limit(int fd, struct span bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const off_t size = lseek(fd, 0, SEEK_END);
        if (size > 0 ? (uint64_t)size + bytes.size > limit.rlim_cur : bytes.size > limit.rlim_cur) {
            errno = EFBIG;
            return false;
        }
    }
    return file_write_fd(fd, bytes);
}

uint64_t file_append(const char *path, struct span bytes)
{
    const int fd = open_retrying(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW);
    if (fd < 0)
        return 0;
    const off_t size = write_within_limit(fd, bytes) ? lseek(fd, 0, SEEK_CUR) : 0;
    close(fd);
    return size > 0 ? (uint64_t)size : 0;
}

int file_in_memory(struct span bytes)
{
    const int fd = memfd_create("clcc", MFD_CLOEXEC);
    if (fd < 0 || (write_within_limit(fd, bytes) && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    close(fd);
    return -1;
}

/* `before` may be NULL. A disk without permissions, or an owner that only root can give, is no
 * failure. */
static bool write_like(int fd, const struct stat *before, struct span bytes)
{
    if (before && fchown(fd, before->st_uid, before->st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, before->st_gid);
    if (before)
        fchmod(fd, before->st_mode & 0777);
    return write_within_limit(fd, bytes);
}

static bool write_new_file(const char *path, const struct stat *before, struct span bytes)
{
    const int fd = open_retrying(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return false;
    const bool written = write_like(fd, before, bytes);
    return close(fd) == 0 && written;
}

enum unnamed {
    UNNAMED_DONE,
    UNNAMED_FAILED,
    UNNAMED_IMPOSSIBLE,
};

/* Writes a file that has no name, and gives it the name `path` once it is complete. */
static enum unnamed write_unnamed(char *path, const struct stat *before, struct span bytes)
{
    char *slash = strrchr(path, '/');
    char link[32];
    if (slash)
        *slash = '\0';
    const int fd = open_retrying(!slash ? "." : *path ? path : "/", O_WRONLY | O_TMPFILE);
    if (slash)
        *slash = '/';
    if (fd < 0)
        return UNNAMED_IMPOSSIBLE;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    enum unnamed result = UNNAMED_FAILED;
    if (write_like(fd, before, bytes))
        result = linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST
                     ? UNNAMED_DONE
                     : UNNAMED_IMPOSSIBLE;
    file_close(fd);
    return result;
}

static bool move_into_place(const char *temporary, const char *path, enum publish how)
{
    /* Unlike rename, link never overwrites. A file system that has no links uses rename anyway. */
    if (how == PUBLISH_IF_ABSENT && (link(temporary, path) == 0 || errno == EEXIST)) {
        unlink(temporary);
        return true;
    }
    return rename(temporary, path) == 0;
}

bool file_publish(const char *path, struct span bytes, enum publish how, struct error *error)
{
    struct buf temporary = {0};
    buf_printf(&temporary, "%s.%s" TEMPORARY_SUFFIX, path, digest_hex(digest_unique()).text);
    if (temporary.failed)
        return fail_memory(error);

    struct stat status;
    const struct stat *before =
        how == PUBLISH_AS_BEFORE && stat(path, &status) == 0 ? &status : NULL;
    /* With nothing to replace, the temporary name is not needed at all. */
    const bool direct = how == PUBLISH_IF_ABSENT;
    char *suffix = temporary.data + strlen(path);
    *suffix = direct ? '\0' : '.';
    const enum unnamed unnamed = write_unnamed(temporary.data, before, bytes);
    *suffix = '.';
    bool done = unnamed == UNNAMED_DONE;
    if (unnamed == UNNAMED_IMPOSSIBLE)
        done = write_new_file(temporary.data, before, bytes);
    if (done && !(direct && unnamed == UNNAMED_DONE))
        done = move_into_place(temporary.data, path, how);
    if (!done) {
        fail_errno(error, "write", path);
        unlink(temporary.data);
    }
    buf_free(&temporary);
    return done;
}
