/* The shared libraries that are loaded in this process, such as a driver's. Reading them from
 * memory tells what is running, even after a package upgrade has replaced the files. */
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

/* The same, but absolute and without links, whatever name the file was loaded by. It is slower. */
const char *loaded_file_at(const void *address, struct arena *arena);

/* Whether the address is in the code of the program or of a library. */
bool loaded_is_code(const void *address);

/* Gives the address of a library's function, or NULL. */
typedef void *(*function_lookup)(void *library, const char *name);

/* Offers `accept` each library whose file's name matches a pattern, in the order of their loading,
 * until it returns true. That library then stays loaded until the process ends. */
bool loaded_choose(const char *const *patterns,
                   bool (*accept)(function_lookup lookup, void *library, void *data), void *data);

/* For a function that has been declared, and that may not be linked. Its address is then NULL, as
 * it always is on Windows. */
#ifdef _WIN32
#define DECLARE_IF_LINKED(function)
#define ADDRESS_IF_LINKED(function) NULL
#else
#define DECLARE_IF_LINKED(function) extern __typeof__(function)(function) __attribute__((weak));
#define ADDRESS_IF_LINKED(function) function
#endif

/* Copies from an address that may be no pointer at all. False if it cannot be read. */
bool loaded_peek(const void *address, void *into, size_t size);

#endif
