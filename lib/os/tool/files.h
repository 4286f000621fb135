/* What only the tool does with files and folders. For the rest, see os/file.h and os/folder.h. */
#ifndef CLCC_OS_TOOL_FILES_H
#define CLCC_OS_TOOL_FILES_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "os/folder.h"

/* The path by which a process reaches a file or folder that it has open. */
#define PATH_OF_DESCRIPTOR(number) "/proc/self/fd/" #number

/* Whether the text matches a pattern of the shell's kind. '*' matches slashes too. */
bool pattern_matches(const char *pattern, const char *text);

/* Fills `text` with the start of a regular file, and a NUL. False if it cannot be opened. */
bool file_read_start(const char *path, char *text, size_t size);

/* Writes over whatever is there, which may be a device or a pipe. On failure errno says why. */
bool file_overwrite(const char *path, struct span bytes);

/* Creates a file that must not exist yet, and waits until it is on the disk. `mode` holds the
 * permissions, as in 0600. A failure leaves no file behind. */
bool file_create_durable(const char *path, unsigned mode, struct span bytes, struct error *error);

/* Makes a file in memory that collects a child's output. Every write goes to its end, so it can be
 * emptied with file_clear while the child runs. It gives -1 on failure, with errno set. */
int file_for_output(void);
bool file_clear(int fd);

/* Where the next read of an open file will start. It is -1 for a pipe or a terminal, and setting
 * that does nothing. */
int64_t file_position(int fd);
void file_set_position(int fd, int64_t position);

/* Whether the folder is on a disk from which code can be loaded. True if that is not known. */
bool folder_allows_code(const char *path);

/* Shows each regular file below a folder to `accept`, until that returns true. Links are not
 * followed. It returns whether a file was accepted. */
bool tree_find(const char *path, bool (*accept)(const char *file, void *data), void *data);

#endif
