#include "os/file.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>

#include "os/self.h"
#include "os/windows/clock.h"
#include "os/windows/wide.h"

enum {
    MOST_AT_ONCE = 1 << 30
};

static bool read_status(HANDLE handle, struct file_status *status)
{
    BY_HANDLE_FILE_INFORMATION found;
    FILE_BASIC_INFO times;
    *status = (struct file_status){0};
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    if (GetFileType(handle) != FILE_TYPE_DISK) {
        status->kind = FILE_OTHER;
        return true;
    }
    if (!succeeded(GetFileInformationByHandle(handle, &found)) ||
        !succeeded(GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times)))
        return false;
    status->kind = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR;
    status->stamp = (struct stamp){found.dwVolumeSerialNumber,
                                   (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
                                   (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                                   wall_ns_of((uint64_t)times.LastWriteTime.QuadPart),
                                   wall_ns_of((uint64_t)times.ChangeTime.QuadPart)};
    status->is_deleted = found.nNumberOfLinks == 0;
    return true;
}

static bool is_link(HANDLE handle)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
           (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static bool status_of(const char *path, bool follows, struct file_status *status)
{
    HANDLE handle = open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                                follows ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    const bool done = read_status(handle, status);
    if (done && !follows && is_link(handle))
        status->kind = FILE_LINK;
    if (handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    return done;
}

bool file_status(const char *path, struct file_status *status)
{
    return status_of(path, true, status);
}

bool file_link_status(const char *path, struct file_status *status)
{
    return status_of(path, false, status);
}

bool file_status_fd(int fd, struct file_status *status)
{
    return read_status(handle_of(fd), status);
}

static DWORD attributes_of(const char *path)
{
    wchar_t *wide = wide_path(path);
    const DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    if (wide)
        succeeded(attributes != INVALID_FILE_ATTRIBUTES);
    free(wide);
    return attributes;
}

/* The library starts no program on Windows, so only a folder can be run, which means entered. */
bool file_allows(const char *path, unsigned rights)
{
    const DWORD attributes = attributes_of(path);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return false;
    if (!(rights & (MAY_READ | MAY_WRITE)) && (!rights || attributes & FILE_ATTRIBUTE_DIRECTORY))
        return true;
    errno = EACCES;
    if ((rights & MAY_RUN) && !(attributes & FILE_ATTRIBUTE_DIRECTORY))
        return false;
    HANDLE handle = open_shared(
        path, (rights & MAY_READ ? FILE_READ_DATA : 0) | (rights & MAY_WRITE ? FILE_WRITE_DATA : 0),
        OPEN_EXISTING, 0);
    /* Rights are checked before sharing, and a busy file is not a forbidden one. Wine keeps a
     * folder busy for a moment while another process creates it. */
    return handle == INVALID_HANDLE_VALUE ? errno == EBUSY : CloseHandle(handle);
}

bool file_is_writable(const char *path)
{
    return file_allows(path, MAY_WRITE);
}

int file_duplicate(int fd, int lowest)
{
    HANDLE copy = INVALID_HANDLE_VALUE;
    (void)lowest;
    return succeeded(DuplicateHandle(GetCurrentProcess(), handle_of(fd), GetCurrentProcess(), &copy,
                                     0, FALSE, DUPLICATE_SAME_ACCESS))
               ? descriptor_of(copy)
               : -1;
}

void file_close(int fd)
{
    const int reason = errno;
    if (fd >= 0)
        _close(fd);
    errno = reason;
}

/* The file was opened for reading, which gives no right to its times. */
void file_touch(int fd)
{
    FILETIME now;
    HANDLE handle = ReOpenFile(handle_of(fd), FILE_WRITE_ATTRIBUTES,
                               FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(handle, NULL, NULL, &now);
    CloseHandle(handle);
}

bool file_remove(const char *path)
{
    wchar_t *wide = wide_path(path);
    const bool done = wide && succeeded(DeleteFileW(wide));
    const int reason = errno;
    free(wide);
    if (!done)
        errno = reason != ENOENT && file_kind(path) == FILE_FOLDER ? EISDIR : reason;
    return done;
}

static bool move(const char *from, const char *to, DWORD flags)
{
    wchar_t *wide_from = wide_path(from);
    wchar_t *wide_to = wide_path(to);
    const bool done = wide_from && wide_to && succeeded(MoveFileExW(wide_from, wide_to, flags));
    free(wide_from);
    free(wide_to);
    return done;
}

bool file_rename(const char *from, const char *to)
{
    return move(from, to, 0);
}

int file_open(const char *path, bool may_wait)
{
    (void)may_wait;
    return descriptor_of(open_shared(path, GENERIC_READ, OPEN_EXISTING, 0));
}

static ptrdiff_t read_once(int fd, char *into, size_t size, OVERLAPPED *place)
{
    DWORD got = 0;
    const BOOL done = ReadFile(handle_of(fd), into,
                               size < MOST_AT_ONCE ? (DWORD)size : MOST_AT_ONCE, &got, place);
    if (!done && (GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE))
        return 0;
    return succeeded(done) ? (ptrdiff_t)got : -1;
}

ptrdiff_t file_read_some(int fd, char *into, size_t size)
{
    return read_once(fd, into, size, NULL);
}

ptrdiff_t file_read_at(int fd, char *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ptrdiff_t got = 1; got > 0 && done < size; done += (size_t)got) {
        OVERLAPPED place = {.Offset = (DWORD)(offset + done),
                            .OffsetHigh = (DWORD)((offset + done) >> 32)};
        got = read_once(fd, into + done, size - done, &place);
        if (got < 0)
            return -1;
    }
    return (ptrdiff_t)done;
}

bool file_write_fd(int fd, struct span bytes)
{
    for (DWORD put = 0; bytes.size; bytes = span_after(bytes, put))
        if (!succeeded(WriteFile(handle_of(fd), bytes.data,
                                 (DWORD)span_first(bytes, MOST_AT_ONCE).size, &put, NULL)))
            return false;
    return true;
}

uint64_t file_append(const char *path, struct span bytes)
{
    LARGE_INTEGER size = {0};
    const int fd = descriptor_of(open_shared(path, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES,
                                             OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT));
    if (fd >= 0 && file_write_fd(fd, bytes))
        GetFileSizeEx(handle_of(fd), &size);
    file_close(fd);
    return (uint64_t)size.QuadPart;
}

static const char *temporary_name(struct buf *name, const char *path)
{
    buf_printf(name, "%s.%s" TEMPORARY_SUFFIX, path, digest_hex(digest_unique()).text);
    return buf_text(name);
}

/* A file that another process has open cannot be replaced, but it can be moved away and deleted. */
static bool replace_file(const char *temporary, const char *path)
{
    enum {
        MOST_TRIES = 8 /* other writers may take the place in between */
    };
    for (int tries = 1; !move(temporary, path, MOVEFILE_REPLACE_EXISTING); tries++) {
        struct buf aside = {0};
        const int reason = errno;
        if (tries == MOST_TRIES || (reason != EACCES && reason != EBUSY && reason != EEXIST) ||
            file_kind(path) == FILE_FOLDER) {
            errno = reason;
            return false;
        }
        if (file_rename(path, temporary_name(&aside, path)))
            file_remove(buf_text(&aside));
        buf_free(&aside);
    }
    return true;
}

bool file_publish(const char *path, struct span bytes, enum publish how, struct error *error)
{
    struct buf name = {0};
    const char *temporary = temporary_name(&name, path);
    if (name.failed)
        return fail_memory(error);
    const int fd = descriptor_of(open_shared(temporary, GENERIC_WRITE, CREATE_NEW, 0));
    const bool written = fd >= 0 && file_write_fd(fd, bytes);
    file_close(fd);
    const bool moved = written && (how != PUBLISH_IF_ABSENT ? replace_file(temporary, path)
                                                            : file_rename(temporary, path));
    const bool done = moved || (written && how == PUBLISH_IF_ABSENT && errno == EEXIST) ||
                      fail_errno(error, "write", path);
    if (!moved)
        file_remove(temporary);
    buf_free(&name);
    return done;
}
