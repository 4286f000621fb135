#include "os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"

#define DESCRIPTORS "/proc/self/fd"

static const char *never_created;

void folder_never_create(const char *path)
{
    never_created = path;
}

bool folder_create_one(const char *path, unsigned mode)
{
    const size_t size = strlen(path);
    if (never_created && strncmp(never_created, path, size) == 0 &&
        (never_created[size] == '/' || never_created[size] == '\0'))
        return access(path, F_OK) == 0;
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

const char *folder_create_unique(struct arena *arena, const char *start)
{
    char *path = (char *)arena_printf(arena, "%sXXXXXX", start);
    return arena->failed ? NULL : mkdtemp(path);
}

const char *folder_for_temporary(size_t index)
{
    const char *variable = secure_getenv("TMPDIR");
    const char *const places[] = {variable && variable[0] == '/' ? variable : "/tmp", "/tmp",
                                  FOLDER_IN_MEMORY};
    return index < COUNT_OF(places) ? places[index] : NULL;
}

bool folder_check_writable(const char *path, struct error *error)
{
    struct statvfs disk;
    if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) != 0)
        return fail_errno(error, "write to", path);
    if (statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
        (geteuid() ? disk.f_bavail : disk.f_bfree) == 0)
        return fail(error, FAULT_SYSTEM, "cannot write to %s: %s", path, strerror(ENOSPC));
    return true;
}

/* Closes the folder, too. */
static bool read_names(DIR *folder, struct arena *arena, name_list *names)
{
    if (!folder)
        return false;
    for (const struct dirent *file; (file = readdir(folder));)
        if (strcmp(file->d_name, ".") != 0 && strcmp(file->d_name, "..") != 0)
            VEC_PUSH(arena, names, arena_copy(arena, span_of(file->d_name)));
    closedir(folder);
    if (arena->failed)
        errno = ENOMEM;
    return !arena->failed;
}

bool folder_list(const char *path, struct arena *arena, name_list *names)
{
    return read_names(opendir(path), arena, names);
}

bool folder_list_unless_link(const char *path, struct arena *arena, name_list *names)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder && fd >= 0)
        close(fd);
    return read_names(folder, arena, names);
}

bool folder_remove(const char *path)
{
    return rmdir(path) == 0;
}

bool folder_shows_driver(const char *folder, const char *name)
{
    (void)folder, (void)name;
    return true;
}

bool folder_needs_alias(const char *path)
{
    (void)path;
    return false;
}

void folder_close_alias(int fd)
{
    close(fd);
}

bool folder_aliases_work(void)
{
    return access(DESCRIPTORS, X_OK) == 0;
}

int folder_open_alias(const char *path, int lowest, struct arena *arena, const char **alias)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    const int higher = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    if (higher >= 0) {
        close(fd);
        fd = higher;
    }
    *alias = arena_printf(arena, DESCRIPTORS "/%d", fd);
    return fd;
}

bool folder_enter(const char *path)
{
    return chdir(path) == 0;
}

const char *path_current(struct arena *arena)
{
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? arena_copy(arena, span_of(path)) : "";
}

const char *path_absolute(struct arena *arena, const char *path)
{
    if (path[0] != '/')
        path = path_join(arena, path_current(arena), span_of(path));
    return path_tidy(arena, path);
}

const char *path_real(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = real ? arena_copy(arena, span_of(real)) : NULL;
    free(real);
    return kept;
}
