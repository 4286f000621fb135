#include "store/compile_lock.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/cursor.h"
#include "base/path.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/lock.h"
#include "os/self.h"

enum {
    SLOTS = 256
};

/* A slot holds the holder's process id, followed by 32 bits of the key. In a fork, the slots that
 * were copied have another process's id, and so they count as free. */
static _Atomic(uint64_t) slots[SLOTS];

struct wait {
    uint64_t start_ns;
    uint64_t patience_ns;
    bool *has_waited;
};

/* Returns false when the time is up. */
static bool nap(const struct wait *wait)
{
    const uint64_t waited = clock_ns() - wait->start_ns;
    if (waited >= wait->patience_ns)
        return false;

    *wait->has_waited = true;
    clock_nap(waited);
    return true;
}

/* Takes the slot if it is free. If another thread holds it for the same key, this waits for that
 * thread and then takes nothing. If it is held for another key, this takes nothing at once. */
static void take_slot(struct compile_lock *lock, struct digest key, const struct wait *wait)
{
    const uint64_t own = (uint64_t)process_id() << 32 |
                         cursor_number(&(struct cursor){.rest = digest_span(&key)}, 4);
    _Atomic(uint64_t) *slot = &slots[own % SLOTS];
    for (uint64_t held = atomic_load(slot); held >> 32 != own >> 32;) {
        if (atomic_compare_exchange_weak(slot, &held, own)) {
            lock->slot_value = own;
            return;
        }
    }
    while (atomic_load(slot) == own && nap(wait))
        continue;
}

/* A holder that is done deletes the file, and all who waited then go on side by side. A holder
 * that was killed leaves the file, and the next process takes its place. */
static void take_file(struct compile_lock *lock, const struct wait *wait)
{
    struct file_status status;
    lock->fd = lock_open(buf_text(&lock->path));
    if (lock->fd < 0)
        return;
    enum lock_state state = lock_try_for_process(lock->fd);
    while (state == LOCK_TAKEN && nap(wait))
        state = lock_try_for_process(lock->fd);
    if (state == LOCK_FREE) {
        file_status_fd(lock->fd, &status);
        lock->has_file = !status.is_deleted;
    }
    if (state == LOCK_BROKEN && errno == ENOLCK)
        file_remove(buf_text(&lock->path));
    if (!lock->has_file)
        file_close(lock->fd);
}

void compile_lock_take(struct compile_lock *lock, const char *dir, struct digest key,
                       uint64_t patience_ns)
{
    struct arena arena = {0};
    const struct wait wait = {clock_ns(), patience_ns, &lock->has_waited};
    const char *path = store_path(&arena, dir, key, ITEM_LOCK);
    buf_add_text(&lock->path, path);
    if (!arena.failed && !lock->path.failed)
        take_slot(lock, key, &wait);
    if (lock->slot_value && folder_create(path_folder(&arena, path), 0777, NULL))
        take_file(lock, &wait);
    arena_free(&arena);
}

void compile_lock_release(struct compile_lock *lock)
{
    if (lock->has_file) {
        file_remove(buf_text(&lock->path));
        file_close(lock->fd);
    }
    if (lock->slot_value)
        atomic_store(&slots[lock->slot_value % SLOTS], 0);
    buf_free(&lock->path);
    *lock = (struct compile_lock){0};
}
