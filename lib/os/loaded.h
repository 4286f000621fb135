/* The shared libraries of a driver, as they are loaded in this process. Reading them from memory
 * tells what is running, even after a package upgrade has replaced the files. */
#ifndef CLCC_OS_LOADED_H
#define CLCC_OS_LOADED_H

#include "os/loaded_image.h"

/* Lists the library that holds `address`, then all that it links, directly or not. The order
 * follows from the libraries alone, and those opened with dlopen are not in it, so the list is
 * the same in every process and at any time. Empty when no library holds the address. */
void loaded_closure(uintptr_t address, struct arena *arena, loaded_libraries *closure);

/* Lists every library in this process, and marks the one that holds `address`. */
void loaded_all(uintptr_t address, struct arena *arena, loaded_libraries *all);

/* The path of the library or program that holds this address. NULL when none does. */
const char *loaded_path_at(const void *address);

/* Copies from an address that may be no pointer at all. False if it cannot be read. */
bool loaded_peek(const void *address, void *into, size_t size);

#endif
