#include "store/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/lock.h"
#include "base/path.h"

enum {
    SLOTS = 256,
    LONGEST_NAP_NS = 20 * 1000 * 1000
};

/* The holder's process id, above 32 bits of its key. What a fork has copied bears another id. */
static _Atomic(uint64_t) slots[SLOTS];

struct wait {
    uint64_t start_ns;
    uint64_t patience_ns;
};

/* False when the time is up. Naps grow with the wait, and add a twentieth to it at most. */
static bool nap(const struct wait *wait)
{
    const uint64_t waited = clock_ns() - wait->start_ns;
    const uint64_t length = NS_PER_MS / 2 + waited / 20;
    if (waited >= wait->patience_ns)
        return false;

    nanosleep(&(struct timespec){0, (long)(length < LONGEST_NAP_NS ? length : LONGEST_NAP_NS)},
              NULL);
    return true;
}

/* False when another thread has had its turn, or the slot is in use for another key. */
static bool take_slot(struct claim *claim, struct digest key, const struct wait *wait)
{
    const uint64_t own =
        (uint64_t)getpid() << 32 | cursor_number(&(struct cursor){.rest = digest_span(&key)}, 4);
    _Atomic(uint64_t) *slot = &slots[own % SLOTS];
    for (uint64_t held = atomic_load(slot); held >> 32 != own >> 32;) {
        if (atomic_compare_exchange_weak(slot, &held, own)) {
            claim->slot_value = own;
            return true;
        }
    }
    while (atomic_load(slot) == own && nap(wait))
        continue;
    return false;
}

static bool is_stopped(pid_t pid)
{
    char path[64];
    struct buf status = {0};
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)pid);
    /* The state follows the program's name, which is in parentheses. */
    const char *name_end =
        pid > 0 && file_read(path, 4096, &status, NULL) ? strrchr(buf_text(&status), ')') : NULL;
    const bool stopped = name_end && span_starts(span_of(name_end), ") T");
    buf_free(&status);
    return stopped;
}

static bool lock_file(int fd, const struct wait *wait)
{
    for (;;) {
        struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        if (fcntl(fd, F_SETLK, &lock) == 0)
            return true;
        if ((errno != EAGAIN && errno != EACCES && errno != EINTR) ||
            fcntl(fd, F_GETLK, &lock) != 0 || (lock.l_type != F_UNLCK && is_stopped(lock.l_pid)) ||
            !nap(wait))
            return false;
    }
}

/* A holder that is done deletes the file, so those that waited go on side by side. One that was
 * killed leaves it to the next. */
static void take_file(struct claim *claim, const struct wait *wait)
{
    struct stat status;
    claim->fd = lock_open(buf_text(&claim->path));
    if (claim->fd < 0)
        return;
    const bool locked = lock_file(claim->fd, wait);
    const bool no_locks = !locked && errno == ENOLCK;
    claim->has_file = locked && (fstat(claim->fd, &status) != 0 || status.st_nlink > 0);

    if (no_locks)
        unlink(buf_text(&claim->path));
    if (!claim->has_file)
        close(claim->fd);
}

void claim_take(struct claim *claim, const char *dir, struct digest key, uint64_t patience_ns)
{
    struct arena arena = {0};
    const struct wait wait = {clock_ns(), patience_ns};
    const char *path = store_path(&arena, dir, key, ITEM_LOCK);
    buf_add_text(&claim->path, path);
    if (!arena.failed && !claim->path.failed && take_slot(claim, key, &wait) &&
        folder_create(path_folder(&arena, path), 0777, NULL))
        take_file(claim, &wait);
    arena_free(&arena);
}

void claim_release(struct claim *claim)
{
    if (claim->has_file) {
        unlink(buf_text(&claim->path));
        close(claim->fd);
    }
    if (claim->slot_value)
        atomic_store(&slots[claim->slot_value % SLOTS], 0);
    buf_free(&claim->path);
    *claim = (struct claim){0};
}
