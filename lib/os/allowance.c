#include "os/allowance.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/record.h"
#include "os/cpu.h"
#include "os/file.h"

#define MOUNT "/sys/fs/cgroup"

enum {
    MAX_KERNEL_FILE_SIZE = 64 * 1024
};

static uint64_t kernel_number_in(const struct buf *text, const char *label)
{
    const char *start = strstr(buf_text(text), label);
    char *end = NULL;
    if (!start)
        return UINT64_MAX;
    start += strlen(label);
    const uint64_t number = strtoull(start, &end, 10);
    return end == start ? UINT64_MAX : number;
}

uint64_t kernel_number(const char *path, const char *label)
{
    struct buf text = {0};
    file_read(path, MAX_KERNEL_FILE_SIZE, &text, NULL);
    const uint64_t number = kernel_number_in(&text, label);
    buf_free(&text);
    return number;
}

static void add_upwards(name_list *folders, struct arena *arena, const char *mount,
                        struct span path)
{
    for (;;) {
        VEC_PUSH(arena, folders, arena_printf(arena, "%s%.*s", mount, SPAN_ARG(path)));
        const char *slash = span_find_last(path, '/');
        if (!slash)
            return;
        path = span_between(path.data, slash);
    }
}

name_list cgroup_folders(struct arena *arena, const char *controller)
{
    struct buf groups = {0};
    name_list folders = {0};
    file_read("/proc/self/cgroup", MAX_KERNEL_FILE_SIZE, &groups, NULL);
    /* Each line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers. */
    struct span rest = buf_span(&groups);
    for (struct span line, number, names; span_split(&rest, '\n', &line);) {
        if (!span_split(&line, ':', &number) || !span_split(&line, ':', &names))
            continue;
        if (span_is(number, "0"))
            add_upwards(&folders, arena, MOUNT, line);
        for (struct span name; span_split(&names, ',', &name);)
            if (span_is(name, controller))
                add_upwards(&folders, arena, arena_printf(arena, MOUNT "/%s", controller), line);
    }
    buf_free(&groups);
    return folders;
}

/* How many processors' worth of time the process may use, rounded up, or SIZE_MAX. */
static size_t cgroup_processor_quota(void)
{
    /* Version 2 has the quota and its period in one file, and version 1 in two. */
    static const char *const files[] = {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    struct arena arena = {0};
    struct buf text = {0};
    size_t least = SIZE_MAX;
    const name_list folders = cgroup_folders(&arena, "cpu");
    VEC_EACH(folder, &folders) {
        buf_resize(&text, 0);
        for (size_t i = 0; i < COUNT_OF(files); i++)
            file_read(arena_printf(&arena, "%s/%s", *folder, files[i]), MAX_KERNEL_FILE_SIZE, &text,
                      NULL);
        buf_replace(&text, "\n", " ");
        struct span rest = buf_span(&text);
        struct span first;
        uint64_t quota = 0;
        uint64_t period = 0;
        if (span_split(&rest, ' ', &first) && parse_number(first, &quota) &&
            parse_number(span_trim(rest), &period) && quota && period &&
            (quota - 1) / period < least)
            least = (size_t)((quota - 1) / period) + 1;
    }
    buf_free(&text);
    arena_free(&arena);
    return least;
}

/* ---- Processors ----
 *
 * The part of os/cpu.h that asks the system. */

void cpu_write_model(struct buf *text)
{
    cpu_set_t allowed;
    const int count =
        sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    buf_printf(text, "%d of %ld processors, model %x", count, sysconf(_SC_NPROCESSORS_CONF),
               cpu_model());
}

size_t cpu_usable_count(void)
{
    cpu_set_t set;
    const size_t count = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    const size_t quota = cgroup_processor_quota();
    return quota < count ? quota : count;
}

/* ---- Processes ---- */

enum {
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
        if (!is_digit(**name) || !file_read(arena_printf(arena, "/proc/%s/status", *name),
                                            MAX_KERNEL_FILE_SIZE, &status, NULL))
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
