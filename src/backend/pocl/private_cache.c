#include "backend/pocl/private_cache.h"

#include <stdlib.h>

#include "base/limits.h"
#include "os/file.h"

#define USE_FILE "last_accessed" /* PoCL touches it at the end of each build or load */

bool private_cache_is_used(void)
{
    return span_is(span_of(getenv("POCL_CACHE_DIR")), CHILD_POCL_CACHE);
}

void private_cache_empty(void)
{
    tree_remove(CHILD_POCL_CACHE);
    folder_create(CHILD_POCL_CACHE, 0700, NULL);
}

/* Each program has a folder in a folder whose name is two letters long. The paths start at `top`.
 */
static name_list list_programs(struct arena *arena, const char *top)
{
    name_list groups = {0};
    name_list programs = {0};
    folder_list(top, arena, &groups);
    VEC_EACH(group, &groups) {
        name_list names = {0};
        if (strlen(*group) == 2)
            folder_list(arena_printf(arena, "%s/%s", top, *group), arena, &names);
        VEC_EACH(name, &names)
            VEC_PUSH(arena, &programs, arena_printf(arena, "%s/%s/%s", top, *group, *name));
    }
    return programs;
}

name_list private_cache_programs(struct arena *arena)
{
    const name_list all = list_programs(arena, CHILD_POCL_CACHE);
    name_list used = {0};
    VEC_EACH(program, &all)
        if (file_exists(arena_printf(arena, "%s/" USE_FILE, *program)))
            VEC_PUSH(arena, &used, *program);
    return used;
}

static bool was_changed_between(const char *path, uint64_t from_ns, uint64_t to_ns)
{
    struct file_status status;
    return file_status(path, &status) && status.stamp.modified_ns >= from_ns &&
           status.stamp.modified_ns <= to_ns;
}

void private_cache_borrow(const char *top, uint64_t from_ns, uint64_t to_ns)
{
    struct arena arena = {0};
    struct buf code = {0};
    const name_list programs = list_programs(&arena, top);
    VEC_EACH(program, &programs) {
        const char *file = arena_printf(&arena, "%s/" FRONT_END_FILE, *program);
        if (arena.failed ||
            (!was_changed_between(file, from_ns, to_ns) &&
             !was_changed_between(arena_printf(&arena, "%s/" USE_FILE, *program), from_ns, to_ns)))
            continue;
        const char *folder = arena_printf(&arena, CHILD_POCL_CACHE "%s", *program + strlen(top));
        buf_resize(&code, 0);
        if (file_read(file, MAX_SECTION_SIZE, &code, NULL) && folder_create(folder, 0700, NULL))
            file_publish(arena_printf(&arena, "%s/" FRONT_END_FILE, folder), buf_span(&code),
                         PUBLISH_IF_ABSENT, NULL);
    }
    buf_free(&code);
    arena_free(&arena);
}
