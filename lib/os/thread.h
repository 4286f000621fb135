/* Mutual exclusion between the threads of one process. For processes, see os/lock.h.
 *
 * A zeroed mutex or condition is ready, and needs no clean-up. Neither may be copied. */
#ifndef CLCC_OS_THREAD_H
#define CLCC_OS_THREAD_H

#include <stdbool.h>
#include <stdint.h>

struct mutex {
    uint64_t opaque[8];
};

struct condition {
    uint64_t opaque[8];
};

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

/* Locks the mutex only if that needs no waiting. */
bool mutex_try(struct mutex *mutex);

/* Unlocks the mutex while it waits. It may return without a reason, so call it in a loop. */
void condition_wait(struct condition *condition, struct mutex *mutex);
void condition_wake_all(struct condition *condition);

#endif
