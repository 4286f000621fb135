#include "os/windows/wine.h"

#include <errno.h>
#include <stdlib.h>

#include "os/windows/wide.h"

/* Of Linux on x86-64. */
enum {
    CALL_READ = 0,
    CALL_OPEN = 2,
    CALL_CLOSE = 3,
    CALL_FCNTL = 72,
    CALL_FCHDIR = 81,
    CALL_FACCESSAT = 269,
    OPEN_FOLDER = 0x10000,
    OPEN_CLOSE_ON_EXEC = 0x80000,
    DUPLICATE_CLOSE_ON_EXEC = 1030,
};

typedef void(any_function)(void);

static any_function *wine_function(const wchar_t *library, const char *name)
{
    return (any_function *)GetProcAddress(GetModuleHandleW(library), name);
}

/* Wine marks its own DLLs with a text that follows their first header. */
static bool is_wines_own(HMODULE module)
{
    static const char mark[] = "Wine builtin DLL";
    return module &&
           memcmp((const char *)module + sizeof(IMAGE_DOS_HEADER), mark, sizeof mark) == 0;
}

enum host wine_host(void)
{
    if (!is_wines_own(GetModuleHandleW(L"OpenCL.dll")))
        return HOST_WINDOWS;
    void (*tell)(const char **system, const char **release) =
        (__typeof__(tell))wine_function(L"ntdll.dll", "wine_get_host_version");
    const char *system = NULL;
    if (tell)
        tell(&system, NULL);
    return span_is(span_of(system), "Linux") ? HOST_LINUX : HOST_OTHER;
}

/* Wine's own calls would have its server open the file, for which /proc/self is another process. */
static int64_t call_linux(int64_t number, int64_t first, int64_t second, int64_t third)
{
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
}

bool wine_read_own(const char *name, struct buf *content)
{
    enum {
        CHUNK = 65536
    };
    struct buf path = {0};
    buf_printf(&path, "/proc/self/%s", name);
    const int64_t fd = call_linux(CALL_OPEN, (intptr_t)buf_text(&path), OPEN_CLOSE_ON_EXEC, 0);
    int64_t got = fd < 0 ? -1 : 1;
    while (got > 0) {
        char *room = buf_reserve(content, CHUNK);
        got = room ? call_linux(CALL_READ, fd, (intptr_t)room, CHUNK) : -1;
        if (got > 0)
            buf_resize(content, content->size + (size_t)got);
    }
    if (fd >= 0)
        wine_close((int)fd);
    buf_free(&path);
    return got == 0;
}

int wine_open_folder(const char *path, int lowest)
{
    char *(*unix_name)(const wchar_t *name) =
        (__typeof__(unix_name))wine_function(L"kernel32.dll", "wine_get_unix_file_name");
    wchar_t *wide = wide_path(path);
    char *name = wide && unix_name ? unix_name(wide) : NULL;
    const int64_t fd =
        name ? call_linux(CALL_OPEN, (intptr_t)name, OPEN_FOLDER | OPEN_CLOSE_ON_EXEC, 0) : -ENOENT;
    const int64_t higher =
        fd < 0 ? fd : call_linux(CALL_FCNTL, fd, DUPLICATE_CLOSE_ON_EXEC, lowest);
    if (fd >= 0)
        wine_close((int)fd);
    HeapFree(GetProcessHeap(), 0, name);
    free(wide);
    /* The two systems agree on the low numbers of errors. */
    if (higher < 0)
        errno = (int)-higher;
    return higher < 0 ? -1 : (int)higher;
}

bool wine_host_finds(const char *folder, const char *name)
{
    const int fd = wine_open_folder(folder, 0);
    if (fd < 0)
        return false;
    const bool found = call_linux(CALL_FACCESSAT, fd, (intptr_t)name, 0) == 0;
    wine_close(fd);
    return found;
}

void wine_close(int fd)
{
    call_linux(CALL_CLOSE, fd, 0, 0);
}

void wine_follow_folder(void)
{
    const int fd = wine_open_folder(".", 0);
    if (fd < 0)
        return;
    call_linux(CALL_FCHDIR, fd, 0, 0);
    wine_close(fd);
}
