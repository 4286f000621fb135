/* Reads /etc/ld.so.cache, in which ldconfig tells the dynamic linker where libraries are.
 *
 *     cache  = [old], "glibc-ld.so.cache1.1", u32 count, 24 bytes, entry * count, texts
 *     entry  = u32 flags, u32 name, u32 path, u32 0, u64 capabilities
 *     old    = "ld.so-1.7.0\0", u32 count, 12 bytes * count, padding to a multiple of 8
 *
 * Names and paths are offsets from the start of "glibc". */
#ifndef CLCC_OS_LINKER_CACHE_H
#define CLCC_OS_LINKER_CACHE_H

#include "base/arena.h"

typedef VEC(const char *) linker_cache_paths;

/* Lists the libraries of that name, the best first. `levels` names folders of glibc-hwcaps, and
 * ends in NULL. The libraries in those come first, and then the plain ones. Some may be for another
 * kind of machine. */
void linker_cache_find(struct span cache, const char *name, const char *const *levels,
                       struct arena *arena, linker_cache_paths *paths);

#endif
