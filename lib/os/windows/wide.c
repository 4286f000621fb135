#include "os/windows/wide.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <wchar.h>

bool succeeded(BOOL result)
{
    static const struct {
        DWORD code;
        int number;
    } known[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},     {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_DIRECTORY, ENOTDIR},       {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_ACCESS_DENIED, EACCES},    {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_WRITE_PROTECT, EROFS},     {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_FILE_EXISTS, EEXIST},      {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC}, {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_OUTOFMEMORY, ENOMEM},      {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
        {ERROR_DIR_NOT_EMPTY, ENOTEMPTY}, {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
    };
    if (result)
        return true;
    const DWORD code = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == code)
            errno = known[i].number;
    return false;
}

wchar_t *wide_text(const char *text)
{
    const int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = succeeded(size) ? calloc((size_t)size, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

char *narrow_text(const wchar_t *text)
{
    const int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = succeeded(size) ? calloc((size_t)size, 1) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

const char *narrow_copy(struct arena *arena, const wchar_t *text)
{
    char *narrow = narrow_text(text);
    const char *kept = arena_copy(arena, span_of(narrow));
    arena->failed |= !narrow;
    free(narrow);
    return kept;
}

wchar_t *wide_path(const char *path)
{
    static const wchar_t network[] = L"\\\\?\\UNC";
    enum {
        ROOM = COUNT_OF(network)
    };
    wchar_t *typed = wide_text(path);
    const DWORD size = typed ? GetFullPathNameW(typed, 0, NULL, NULL) : 0;
    wchar_t *result = typed && succeeded(size > 0) ? calloc(ROOM + size, sizeof *result) : NULL;
    wchar_t *full = result ? result + ROOM : NULL;
    if (result && GetFullPathNameW(typed, size, full, NULL) < size) {
        const bool has_drive = full[0] && full[1] == L':';
        const bool is_share = !has_drive && full[2] != L'?' && full[2] != L'.';
        wcscpy(result, has_drive ? L"\\\\?\\" : is_share ? network : L"");
        wmemmove(result + wcslen(result), full + is_share, wcslen(full + is_share) + 1);
    }
    free(typed);
    return result;
}

HANDLE open_shared(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = wide_path(path);
    if (!wide)
        return INVALID_HANDLE_VALUE;
    HANDLE handle =
        CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    disposition, flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    succeeded(handle != INVALID_HANDLE_VALUE);
    free(wide);
    return handle;
}

int descriptor_of(HANDLE handle)
{
    const int fd = handle == INVALID_HANDLE_VALUE
                       ? -1
                       : _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (fd < 0 && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    return fd;
}

HANDLE handle_of(int fd)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives a handle as a number
    return fd < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(fd);
}
