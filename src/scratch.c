#include "scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "tool.h"

static struct buf folder;

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void scratch_remove_folder(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

void scratch_remove(void)
{
    if (folder.size)
        scratch_remove_folder(folder.data);
}

const char *scratch_folder(void)
{
    if (folder.size)
        return folder.data;
    const char *variable = getenv("TMPDIR");
    const char *parent = path_absolute(&tool.arena, variable && *variable ? variable : "/tmp");
    buf_printf(&folder, "%s/clcc-XXXXXX", parent);
    need_memory(!folder.failed);
    if (!mkdtemp(folder.data))
        die(EXIT_ENVIRONMENT, "cannot create a folder in %s: %s", parent, strerror(errno));
    atexit(scratch_remove);
    return folder.data;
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
