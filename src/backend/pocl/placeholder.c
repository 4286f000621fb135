#include "backend/pocl/placeholder.h"

#include <errno.h>

#include "backend/pocl/private_cache.h"
#include "base/path.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/tool/library.h"
#include "vendor/pocl/cache.h"

static void put(struct placeholders *set, const char *path, struct span object)
{
    if (file_exists(path) || !folder_create(path_folder(&set->arena, path), 0700, NULL) ||
        !file_publish(path, object, PUBLISH_IF_ABSENT, NULL))
        return;
    /* PoCL aborts on a file that does not load. */
    if (library_loads(path))
        VEC_PUSH(&set->arena, &set->paths, path);
    else
        file_remove(path);
}

void placeholders_put(struct placeholders *set, const char *kernel, struct span variants)
{
    struct arena *arena = &set->arena;
    struct buf object = {0};
    library_write_empty(&object, arena_printf(arena, "_pocl_kernel_%s_workgroup", kernel));
    const pocl_spellings spellings = pocl_spellings_of(arena, kernel);
    const name_list programs = private_cache_programs(arena);
    need_memory(!object.failed && !arena->failed);
    for (struct span variant; object.size && span_split(&variants, ' ', &variant);)
        VEC_EACH(program, &programs)
            VEC_EACH(spelling, &spellings)
                put(set,
                    arena_printf(arena, "%s/%s/%.*s/%s.so", *program, spelling->folder,
                                 SPAN_ARG(variant), spelling->file),
                    buf_span(&object));
    need_memory(!arena->failed);
    buf_free(&object);
}

void placeholders_remove(struct placeholders *set)
{
    VEC_EACH(path, &set->paths)
        if (!file_remove(*path) && errno != ENOENT)
            die(EXIT_ENVIRONMENT, "cannot delete %s: %s", *path, strerror(errno));
    placeholders_leave(set);
}

void placeholders_leave(struct placeholders *set)
{
    arena_free(&set->arena);
    *set = (struct placeholders){0};
}
