#include "os/tool/threads.h"

#include "os/clock.h"
#include "os/folder.h"
#include "os/tool/files.h"

#define THREADS "/proc/self/task"

/* The caller itself is always among those that are awake. */
static size_t count_awake(void)
{
    struct arena arena = {0};
    name_list threads = {0};
    size_t awake = 0;
    folder_list(THREADS, &arena, &threads);
    VEC_EACH(thread, &threads) {
        char status[64];
        const char *path = arena_printf(&arena, THREADS "/%s/stat", *thread);
        /* The state follows the thread's name, which is in parentheses. */
        const char *name_end =
            file_read_start(path, status, sizeof status) ? strrchr(status, ')') : NULL;
        awake += name_end && !span_starts(span_of(name_end), ") S");
    }
    arena_free(&arena);
    return awake;
}

bool threads_await_rest(uint64_t patience_ns)
{
    /* During one look, a thread can wake another that has been looked at, and then fall asleep. */
    enum {
        QUIET_LOOKS = 3
    };
    const uint64_t start_ns = clock_ns();
    for (int quiet = 0; quiet < QUIET_LOOKS;) {
        quiet = count_awake() == 1 ? quiet + 1 : 0;
        if (quiet == 0 && clock_ns() - start_ns >= patience_ns)
            return false;
        if (quiet == 0)
            clock_sleep(NS_PER_MS);
    }
    return true;
}
