#include "cli/scratch.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/folder.h"
#include "os/self.h"
#include "os/tool/files.h"

static const char *folder;
static int hold = -1;

bool scratch_blame(void)
{
    enum {
        ROOM_NEEDED = 8 << 20
    };
    static bool is_known;
    static bool is_full;
    if (is_known || !folder)
        return is_full;
    const char *path = tool_printf("%s/room", folder);
    is_full = !file_overwrite(path, (struct span){tool_alloc(ROOM_NEEDED), ROOM_NEEDED}) &&
              errno == ENOSPC;
    is_known = true;
    file_remove(path);
    if (is_full)
        complain("no space is left in %.*s, where the compiler keeps its files: free some, or set "
                 "TMPDIR",
                 (int)(strrchr(folder, '/') - folder), folder);
    return is_full;
}

void scratch_remove(void)
{
    if (folder)
        tree_remove(folder);
}

static bool make_in(const char *parent)
{
    /* Not the tool's arena, because the name is still needed at exit. */
    static struct arena arena;
    static bool is_registered;
    file_close(hold);
    folder = temporary_folder_create(&arena, parent, &hold);
    need_memory(!arena.failed);
    if (!folder)
        return false;
    if (!is_registered)
        atexit(scratch_remove);
    is_registered = true;
    return true;
}

const char *scratch_folder(void)
{
    if (folder && file_exists(folder))
        return folder;
    folder = NULL;
    const char *variable = getenv("TMPDIR");
    const char *first = path_absolute(&tool.arena, variable && *variable ? variable : "/tmp");
    const char *const parents[] = {first, "/tmp", "/var/tmp", FOLDER_IN_MEMORY,
                                   tool_cache_quietly()->dir};
    for (size_t i = 0; i < COUNT_OF(parents); i++)
        if (parents[i] && folder_allows_code(parents[i]) && make_in(parents[i]))
            return folder;
    if (!make_in(first))
        die(EXIT_ENVIRONMENT, "cannot create a folder in %s: %s", first, strerror(errno));
    return folder;
}

const char *scratch_new_folder(void)
{
    static unsigned count;
    const char *path = tool_printf("%s/%u", scratch_folder(), ++count);
    struct error error;
    if (!folder_create(path, 0700, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    return path;
}

void tool_use_scratch_cache(void)
{
    const char *home = getenv("HOME");
    need_memory(variable_set(setting_variable(SETTING_DISABLE), "0"));
    need_memory(variable_set(setting_variable(SETTING_READONLY), "0"));
    if (!home || !file_allows(home, MAY_WRITE))
        need_memory(variable_set_default("XDG_CACHE_HOME", scratch_new_folder()));
    environment_save();
    tool_cache_switch(scratch_new_folder());
}
