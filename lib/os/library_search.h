/* Finds a library as glibc's dynamic linker would, without loading it: among those that are loaded,
 * then by RPATH, LD_LIBRARY_PATH, RUNPATH, ld.so.cache and the default folders. In each folder, the
 * subfolders of glibc-hwcaps that suit the processor come first.
 *
 * Start from a zeroed search with `arena` set. Results live in that arena. */
#ifndef CLCC_OS_LIBRARY_SEARCH_H
#define CLCC_OS_LIBRARY_SEARCH_H

#include "base/arena.h"
#include "base/error.h"
#include "os/loaded.h"

struct library_search {
    struct arena *arena;
    struct error trouble; /* set when a file could not be examined; then no answer is certain */

    bool is_ready;
    loaded_libraries loaded;
    struct loaded_library program;
    const char *library_path;
    struct span cache;
};

/* A library, and the one that links it. */
struct library_chain {
    const struct loaded_library *library;
    const struct library_chain *loader; /* NULL for one that was opened with dlopen */
};

/* Finds the library that `requester` would get if it asked for this name. */
bool library_search_find(struct library_search *search, const char *name,
                         const struct library_chain *requester, struct loaded_library *found);

/* Describes the library at this path. If it is loaded, it is read from memory and not from its
 * file. */
bool library_search_open(struct library_search *search, const char *path,
                         struct loaded_library *found);

/* ---- ld.so.cache ----
 *
 * Reads /etc/ld.so.cache, in which ldconfig tells the dynamic linker where libraries are.
 *
 *     cache  = [old], "glibc-ld.so.cache1.1", u32 count, 24 bytes, entry * count, texts
 *     entry  = u32 flags, u32 name, u32 path, u32 0, u64 capabilities
 *     old    = "ld.so-1.7.0\0", u32 count, 12 bytes * count, padding to a multiple of 8
 *
 * Names and paths are offsets from the start of "glibc". */

typedef VEC(const char *) linker_cache_paths;

/* ---- A library's file ----
 *
 * Reads from a shared library's file what loaded.h reads from memory, without loading it. */

/* The result lives in the arena. A file that is not an ELF file for this machine is
 * FAULT_INVALID. */
bool library_file_read(const char *path, struct arena *arena, struct loaded_library *library,
                       struct error *error);

#endif
