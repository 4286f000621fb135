#include "os/cgroup.h"

#include <stdlib.h>

#include "base/record.h"
#include "os/file.h"

#define MOUNT "/sys/fs/cgroup"

enum {
    MAX_FILE_SIZE = 64 * 1024
};

uint64_t kernel_number_in(const struct buf *text, const char *label)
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
    file_read(path, MAX_FILE_SIZE, &text, NULL);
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
    file_read("/proc/self/cgroup", MAX_FILE_SIZE, &groups, NULL);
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

size_t cgroup_processor_quota(void)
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
            file_read(arena_printf(&arena, "%s/%s", *folder, files[i]), MAX_FILE_SIZE, &text, NULL);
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
