/* The shared libraries of a driver, as they are loaded in this process. Reading them from memory
 * tells what is running, even after a package upgrade has replaced the files. */
#ifndef CLCC_DRIVER_LOADED_H
#define CLCC_DRIVER_LOADED_H

#include <stdint.h>

#include "base/arena.h"

struct loaded_library {
    const char *path;
    const char *name;     /* its SONAME, else its file's name */
    struct span build_id; /* empty when it has none */
    struct span layout;   /* its program headers */
    VEC(const char *) needs;
    bool holds_address;
};

typedef VEC(struct loaded_library) loaded_libraries;

/* Lists the library that holds `address`, then all that it links, directly or not. The order
 * follows from the libraries alone, and those opened with dlopen are not in it, so the list is
 * the same in every process and at any time. Empty when no library holds the address. */
void loaded_closure(uintptr_t address, struct arena *arena, loaded_libraries *closure);

#endif
