#include "os/tool/memory.h"

#include "os/allowance.h"

enum {
    KIB = 1024
};

struct cgroup_files {
    const char *limit;
    const char *used;
    const char *cached[2]; /* in memory.stat */
};

static uint64_t free_in_group(struct arena *arena, const char *folder,
                              const struct cgroup_files *files)
{
    /* Version 1 writes "no limit" as a huge number. */
    const uint64_t limit = kernel_number(arena_printf(arena, "%s/%s", folder, files->limit), "");
    if (limit >= UINT64_MAX / 4)
        return UINT64_MAX;
    uint64_t used = kernel_number(arena_printf(arena, "%s/%s", folder, files->used), "");
    for (size_t i = 0; used != UINT64_MAX && i < COUNT_OF(files->cached); i++) {
        const uint64_t cached =
            kernel_number(arena_printf(arena, "%s/memory.stat", folder), files->cached[i]);
        used -= cached <= used ? cached : 0;
    }
    return used == UINT64_MAX ? limit : limit > used ? limit - used : 0;
}

uint64_t memory_free(void)
{
    static const struct cgroup_files versions[] = {
        {"memory.max", "memory.current", {"\ninactive_file", "\nactive_file"}},
        {"memory.high", "memory.current", {"\ninactive_file", "\nactive_file"}},
        {"memory.limit_in_bytes",
         "memory.usage_in_bytes",
         {"\ntotal_inactive_file", "\ntotal_active_file"}}};
    struct arena arena = {0};
    const uint64_t available = kernel_number("/proc/meminfo", "MemAvailable:");
    uint64_t least = available == UINT64_MAX ? available : available * KIB;
    const name_list folders = cgroup_folders(&arena, "memory");
    VEC_EACH(folder, &folders) {
        for (size_t i = 0; i < COUNT_OF(versions); i++) {
            const uint64_t in_group = free_in_group(&arena, *folder, &versions[i]);
            least = in_group < least ? in_group : least;
        }
    }
    arena_free(&arena);
    return least;
}

uint64_t memory_of_process(int id)
{
    struct arena arena = {0};
    const uint64_t size = kernel_number(arena_printf(&arena, "/proc/%d/status", id), "\nRssAnon:");
    arena_free(&arena);
    return size == UINT64_MAX ? 0 : size * KIB;
}
