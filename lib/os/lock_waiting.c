/* The part of os/lock.h that is the same on every system. */

#include "os/clock.h"
#include "os/lock.h"

enum {
    POLL_MS = 10
};

enum lock_state lock_await(int fd, uint32_t byte, uint64_t patience_ns)
{
    const uint64_t start_ns = clock_ns();
    for (;;) {
        const enum lock_state state = lock_try(fd, byte);
        if (state != LOCK_TAKEN || clock_ns() - start_ns >= patience_ns)
            return state;
        clock_sleep(POLL_MS * NS_PER_MS);
    }
}
