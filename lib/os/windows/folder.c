#include "os/folder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/path.h"
#include "os/file.h"
#include "os/self.h"
#include "os/windows/wide.h"
#include "os/windows/wine.h"

/* A new folder inherits the rights of its parent. */
static bool create(const char *path)
{
    wchar_t *wide = wide_path(path);
    const bool done = wide && succeeded(CreateDirectoryW(wide, NULL));
    free(wide);
    return done;
}

bool folder_create_one(const char *path, unsigned mode)
{
    (void)mode;
    return create(path) || errno == EEXIST || (errno == EACCES && file_kind(path) == FILE_FOLDER);
}

const char *folder_create_unique(struct arena *arena, const char *start)
{
    const char *path = arena_printf(arena, "%s%.12s", start, digest_hex(digest_unique()).text);
    return !arena->failed && create(path) ? path : NULL;
}

bool folder_remove(const char *path)
{
    wchar_t *wide = wide_path(path);
    const bool done = wide && succeeded(RemoveDirectoryW(wide));
    free(wide);
    return done;
}

const char *folder_for_temporary(size_t index)
{
    for (const char *const *name = NAME_LIST("TMP", "TEMP", "LOCALAPPDATA"); *name; name++)
        if (path_root_size(span_of(variable_get(*name))) && index-- == 0)
            return variable_get(*name);
    return NULL;
}

bool folder_check_writable(const char *path, struct error *error)
{
    ULARGE_INTEGER room;
    if (!file_is_writable(path))
        return fail_errno(error, "write to", path);
    wchar_t *wide = wide_path(path);
    const bool is_full = wide && GetDiskFreeSpaceExW(wide, &room, NULL, NULL) && room.QuadPart == 0;
    free(wide);
    return !is_full || fail(error, FAULT_SYSTEM, "cannot write to %s: %s", path, strerror(ENOSPC));
}

bool folder_list(const char *path, struct arena *arena, name_list *names)
{
    WIN32_FIND_DATAW found;
    wchar_t *pattern = wide_path(path_join(arena, path, span_of("*")));
    HANDLE search = pattern ? FindFirstFileW(pattern, &found) : INVALID_HANDLE_VALUE;
    const bool is_open = pattern && succeeded(search != INVALID_HANDLE_VALUE);
    free(pattern);
    if (!is_open)
        return false;
    do {
        const char *name = narrow_copy(arena, found.cFileName);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            VEC_PUSH(arena, names, name);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    if (arena->failed)
        errno = ENOMEM;
    return !arena->failed;
}

bool folder_list_unless_link(const char *path, struct arena *arena, name_list *names)
{
    struct file_status status;
    if (!file_link_status(path, &status))
        return false;
    errno = ENOTDIR;
    return status.kind == FILE_FOLDER && folder_list(path, arena, names);
}

bool folder_aliases_work(void)
{
    return true;
}

/* The host's driver knows no path of Windows. A driver for Windows may read its options in any code
 * page. */
bool folder_needs_alias(const char *path)
{
    bool is_ascii = true;
    for (; *path; path++)
        is_ascii &= (unsigned char)*path < 0x80;
    return !is_ascii || wine_host() == HOST_LINUX;
}

bool folder_shows_driver(const char *folder, const char *name)
{
    return wine_host() != HOST_LINUX || wine_host_finds(*folder ? folder : ".", name);
}

/* The short name of a folder has no spaces and only ASCII, unless its disk keeps no such names. */
static const char *short_name(const char *path, struct arena *arena)
{
    wchar_t *wide = wide_text(path_absolute(arena, path));
    wchar_t shorter[MAX_PATH];
    const DWORD size = wide ? GetShortPathNameW(wide, shorter, MAX_PATH) : 0;
    const char *name =
        path_tidy(arena, size && size < MAX_PATH ? narrow_copy(arena, shorter) : path);
    free(wide);
    return strchr(name, ' ') ? arena_printf(arena, "\"%s\"", name) : name;
}

int folder_open_alias(const char *path, int lowest, struct arena *arena, const char **alias)
{
    const bool is_for_host = wine_host() == HOST_LINUX;
    const int fd = is_for_host ? wine_open_folder(path, lowest) : file_open(path, false);
    if (fd >= 0)
        *alias =
            is_for_host ? arena_printf(arena, "/proc/self/fd/%d", fd) : short_name(path, arena);
    return fd;
}

void folder_close_alias(int fd)
{
    if (wine_host() == HOST_LINUX)
        wine_close(fd);
    else
        file_close(fd);
}

bool folder_enter(const char *path)
{
    wchar_t *wide = wide_text(path);
    const bool done = wide && succeeded(SetCurrentDirectoryW(wide));
    free(wide);
    return done;
}

/* Every build asks for this first. So this is where the host's driver gets the same folder. */
const char *path_current(struct arena *arena)
{
    if (wine_host() == HOST_LINUX)
        wine_follow_folder();
    return path_absolute(arena, ".");
}

const char *path_absolute(struct arena *arena, const char *path)
{
    wchar_t *wide = wide_text(path);
    const DWORD size = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    wchar_t *full = size ? arena_alloc(arena, size * sizeof *full) : NULL;
    if (full && GetFullPathNameW(wide, size, full, NULL) < size)
        path = narrow_copy(arena, full);
    free(wide);
    return path_tidy(arena, path);
}
