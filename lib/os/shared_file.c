#include "os/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/retry.h"

static bool take_path(struct span line, const char *const *endings, struct buf *path)
{
    while (*endings && !span_ends(line, *endings))
        endings++;
    /* No field before the path has a slash. */
    const char *start = *endings ? span_find(line, "/") : NULL;
    if (start)
        buf_set(path, span_between(start, span_end(line)));
    return start != NULL;
}

/* The kernel writes the list while it is read, so stopping at the match saves most of the time. */
bool shared_file_find_mapped(const char *const *endings, struct buf *path)
{
    struct buf maps = {0};
    size_t searched = 0;
    bool found = false;
    const int fd = file_open("/proc/self/maps", false);
    while (fd >= 0 && !found && maps.size <= MAX_LOG_SIZE) {
        char chunk[4096];
        const ptrdiff_t got = file_read_some(fd, chunk, sizeof chunk);
        if (got <= 0)
            break;
        buf_add(&maps, (struct span){chunk, (size_t)got});
        struct span rest = span_after(buf_span(&maps), searched);
        for (struct span line; !found && span_find(rest, "\n") && span_split(&rest, '\n', &line);) {
            searched += line.size + 1;
            found = take_path(line, endings, path);
        }
    }
    file_close(fd);
    buf_free(&maps);
    return found && !path->failed;
}

int shared_file_open(const char *path)
{
    struct file_status status;
    const int fd =
        UNINTERRUPTED(open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW));
    if (fd < 0 || (file_status_fd(fd, &status) && status.kind == FILE_REGULAR))
        return fd;
    file_close(fd);
    return -1;
}

bool shared_file_lock(int fd, uint64_t patience_ns)
{
    const uint64_t start_ns = clock_ns();
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if ((errno != EWOULDBLOCK && errno != EINTR) || clock_ns() - start_ns >= patience_ns)
            return false;
        clock_sleep(NS_PER_MS);
    }
    return true;
}

void shared_file_unlock(int fd)
{
    if (fd >= 0)
        flock(fd, LOCK_UN);
}

bool shared_file_write_at(int fd, struct span bytes, uint64_t offset)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        offset + bytes.size > limit.rlim_cur)
        return false;
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && file_write_fd(fd, bytes);
}

bool shared_file_cut(int fd, uint64_t size)
{
    return UNINTERRUPTED(ftruncate(fd, (off_t)size)) == 0;
}
