#include "os/process_room.h"

#include <sys/resource.h>
#include <unistd.h>

#include "os/cgroup.h"
#include "os/file.h"
#include "os/folder.h"

enum {
    MAX_FILE_SIZE = 64 * 1024,
    SPARE_PROCESSES = 16
};

static uint64_t count_users_threads(struct arena *arena)
{
    uint64_t count = 0;
    struct buf status = {0};
    name_list names = {0};
    folder_list("/proc", arena, &names);
    VEC_EACH(name, &names) {
        buf_resize(&status, 0);
        if (!is_digit(**name) ||
            !file_read(arena_printf(arena, "/proc/%s/status", *name), MAX_FILE_SIZE, &status, NULL))
            continue;
        const uint64_t threads = kernel_number_in(&status, "\nThreads:");
        if (kernel_number_in(&status, "\nUid:") == getuid())
            count += threads == UINT64_MAX ? 1 : threads;
    }
    buf_free(&status);
    return count;
}

static bool user_has_room(struct arena *arena, uint64_t needed)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return true;
    if (limit.rlim_cur < needed)
        return false;
    /* The number of all threads on the machine is cheap to get, and is usually low enough to
     * decide. */
    const uint64_t most = limit.rlim_cur - needed;
    return kernel_number("/proc/loadavg", "/") <= most || count_users_threads(arena) <= most;
}

static bool groups_have_room(struct arena *arena, uint64_t needed)
{
    const name_list folders = cgroup_folders(arena, "pids");
    VEC_EACH(folder, &folders) {
        const uint64_t limit = kernel_number(arena_printf(arena, "%s/pids.max", *folder), "");
        const uint64_t used =
            limit == UINT64_MAX
                ? UINT64_MAX
                : kernel_number(arena_printf(arena, "%s/pids.current", *folder), "");
        if (used != UINT64_MAX && used + needed > limit)
            return false;
    }
    return true;
}

const char *process_limit_near(void)
{
    /* A CPU driver starts a thread for each processor in the worker's child, and the application
     * may be about to start as many. */
    const long processors = sysconf(_SC_NPROCESSORS_ONLN);
    const uint64_t needed = SPARE_PROCESSES + 2 * (uint64_t)(processors > 0 ? processors : 1);
    struct arena arena = {0};
    const char *limit = !user_has_room(&arena, needed)      ? "ulimit -u"
                        : !groups_have_room(&arena, needed) ? "the cgroup's pids.max"
                                                            : NULL;
    arena_free(&arena);
    return limit;
}
