/* Between clcc's UTF-8 and errno, and the UTF-16 and error codes of Windows. */
#ifndef CLCC_OS_WINDOWS_WIDE_H
#define CLCC_OS_WINDOWS_WIDE_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "base/arena.h"
#include "base/buf.h"

/* The caller frees the results, which are NULL on failure, with errno set. */
wchar_t *wide_text(const char *text);
char *narrow_text(const wchar_t *text);

const char *narrow_copy(struct arena *arena, const wchar_t *text);

/* Gives the absolute path in the form that has no limit on its length. */
wchar_t *wide_path(const char *path);

/* Sets errno from GetLastError unless the call has succeeded, and returns whether it has. */
bool succeeded(BOOL result);

/* Opens a file or a folder so that others may still write, rename and delete it. */
HANDLE open_shared(const char *path, DWORD access, DWORD disposition, DWORD flags);

/* The descriptor takes the handle over. It is -1 for an invalid one. */
int descriptor_of(HANDLE handle);
HANDLE handle_of(int fd);

#endif
