/* Shared libraries that the tool loads while it runs. They stay loaded until it ends.
 *
 * A failure is FAULT_ABSENT, with the dynamic linker's own message. */
#ifndef CLCC_OS_TOOL_LIBRARY_H
#define CLCC_OS_TOOL_LIBRARY_H

#include "base/buf.h"
#include "base/error.h"
#include "os/folder.h"

#ifdef _WIN32
#define LIBRARY_OF_OPENCL "OpenCL.dll"
#else
#define LIBRARY_OF_OPENCL "libOpenCL.so.1"
#endif

enum library_binding {
    BIND_NOW,       /* a symbol that the library lacks is a failure at once */
    BIND_WHEN_USED, /* faster to load */
};

/* `name` is a path, or a file name for the system's ordinary search. NULL on failure. */
void *library_open(const char *name, enum library_binding binding, struct error *error);

void *library_symbol(void *library, const char *name, struct error *error);

/* Whether the library can be loaded. It is unloaded again. */
bool library_loads(const char *path);

/* Writes the smallest shared library for this machine that defines `symbol`. It holds no code. */
void library_write_empty(struct buf *out, const char *symbol);

/* The folders in which the dynamic linker looks for this program's libraries, short of its cache.
 */
name_list library_search_folders(struct arena *arena);

#endif
