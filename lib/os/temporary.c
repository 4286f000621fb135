#include "os/temporary.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/file.h"
#include "os/folder.h"

#define PREFIX "clcc-scratch-"

enum {
    SECONDS_TO_HOLD = 60 /* a younger folder may be one that its maker is just about to hold */
};

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* os/lock.h cannot lock a folder. And earlier releases, which share the temporary folder with this
 * one, delete whatever is not held by flock. */
static int hold_folder(const char *path)
{
    const int fd = open_folder(path);
    if (fd >= 0)
        flock(fd, LOCK_SH);
    return fd;
}

static void remove_if_abandoned(const char *path)
{
    struct file_status status;
    const int fd = open_folder(path);
    const bool is_old =
        fd >= 0 && file_status_fd(fd, &status) && status.owner == geteuid() &&
        status.stamp.modified_ns + SECONDS_TO_HOLD * NS_PER_SECOND < clock_wall_ns();
    if (is_old && flock(fd, LOCK_EX | LOCK_NB) == 0)
        tree_remove(path);
    file_close(fd);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

const char *temporary_folder_create(struct arena *arena, const char *parent, int *hold)
{
    const char *path = folder_create_unique(arena, arena_printf(arena, "%s/" PREFIX, parent));
    *hold = path ? hold_folder(path) : -1;
    struct arena own = {0};
    name_list names = {0};
    if (path)
        folder_list(parent, &own, &names);
    VEC_EACH(name, &names)
        if (span_starts(span_of(*name), PREFIX) && strlen(*name) == strlen(PREFIX "XXXXXX"))
            remove_if_abandoned(arena_printf(&own, "%s/%s", parent, *name));
    arena_free(&own);
    return path;
}

/* The link names this process by its id, so that its children can follow it too. */
int temporary_file_create(const char *path, struct span bytes)
{
    struct arena arena = {0};
    const char *self = path_real(&arena, "/proc/self");
    int fd = self && !arena.failed ? file_in_memory(bytes) : -1;
    const char *target = fd >= 0 ? arena_printf(&arena, "%s/fd/%d", self, fd) : "";
    if (!file_allows(target, MAY_READ) || symlink(target, path) != 0) {
        file_close(fd);
        fd = -1;
    }
    arena_free(&arena);
    return fd;
}
