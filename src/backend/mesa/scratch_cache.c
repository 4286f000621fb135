#include "backend/mesa/scratch_cache.h"

#include <stdlib.h>

#include "base/amount.h"
#include "base/limits.h"
#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/tool/threads.h"
#include "pool/pool.h"
#include "vendor/mesa/items.h"

#define FOLDER CHILD_SCRATCH "/mesa_shader_cache"

enum {
    PATIENCE_SECONDS = 60 /* Mesa's writers have the lowest priority */
};

void scratch_cache_add_variables(struct buf *environment)
{
    environment_add(environment, "MESA_SHADER_CACHE_DISABLE", "false");
    environment_add(environment, "MESA_DISK_CACHE_SINGLE_FILE", "false");
    environment_add(environment, "MESA_DISK_CACHE_DATABASE", "false");
    environment_add(environment, "MESA_DISK_CACHE_MULTI_FILE", "true");
    environment_add(environment, "MESA_DISK_CACHE_COMBINE_RW_WITH_RO_FOZ", "false");
    /* Mesa still counts the files that have been deleted here, and must not start to evict. */
    environment_add(environment, "MESA_SHADER_CACHE_MAX_SIZE", "1024G");
}

bool scratch_cache_is_used(void)
{
    return span_is(span_of(getenv("MESA_SHADER_CACHE_DIR")), CHILD_SCRATCH);
}

bool scratch_cache_settle(struct error *error)
{
    return threads_await_rest(PATIENCE_SECONDS * NS_PER_SECOND) ||
           fail(error, FAULT_SYSTEM, "Mesa was still writing to its cache after %d s",
                PATIENCE_SECONDS);
}

/* An item's file is named by all but the first two digits, which name its folder. */
static name_list list_files(struct arena *arena)
{
    name_list folders = {0};
    name_list files = {0};
    folder_list(FOLDER, arena, &folders);
    VEC_EACH(folder, &folders) {
        name_list names = {0};
        if (strlen(*folder) == 2)
            folder_list(arena_printf(arena, FOLDER "/%s", *folder), arena, &names);
        VEC_EACH(name, &names)
            VEC_PUSH(arena, &files, arena_printf(arena, FOLDER "/%s/%s", *folder, *name));
    }
    need_memory(!arena->failed);
    name_list_sort(&files);
    return files;
}

bool scratch_cache_give_to(struct digest key, struct error *error)
{
    static struct digest owner;
    if (digest_equal(key, owner))
        return true;
    owner = (struct digest){0};
    if (!scratch_cache_settle(error))
        return false;
    struct arena arena = {0};
    const name_list files = list_files(&arena);
    VEC_EACH(file, &files)
        file_remove(*file);
    arena_free(&arena);
    owner = key;
    return true;
}

size_t scratch_cache_gather(struct buf *set)
{
    struct arena arena = {0};
    struct buf value = {0};
    struct mesa_item item;
    size_t count = 0;
    const name_list files = list_files(&arena);
    VEC_EACH(file, &files) {
        const char *name = *file + strlen(FOLDER "/");
        buf_resize(&value, 0);
        buf_printf(&value, "%.2s%s", name, name + 3);
        if (value.size == MESA_NAME_DIGITS && file_read(*file, MAX_SECTION_SIZE, &value, NULL) &&
            mesa_item_parse(buf_span(&value), &item)) {
            record_add_buf(set, "item", &value);
            count++;
        }
    }
    buf_free(&value);
    arena_free(&arena);
    return count;
}
