/* Reaching into the other libraries of this process. Only the layer is linked with this.
 *
 * A library is named by any address in it. The program itself counts as one. */
#ifndef CLCC_OS_LIBRARY_ACCESS_H
#define CLCC_OS_LIBRARY_ACCESS_H

#include <stdbool.h>
#include <stddef.h>

/* Marks a function that other libraries call. On Windows the linker is told their names. */
#ifdef _WIN32
#define EXPORTED
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

/* An address in the code that called the present function. */
#define ADDRESS_OF_CALLER __builtin_return_address(0)

/* Whether the library's constant data holds this text. False when no library has the address. */
bool library_holds_text(const void *address, const char *text);

/* Keeps the library loaded until the process ends. */
void library_keep(const void *address);

/* Both find a function in the library that dlopen would give to `requester` for this name, and keep
 * that library loaded. The first never loads one. NULL when there is no library or no function. */
void *library_function_if_loaded(const char *name, const char *function);
void *library_function(const void *requester, const char *name, const char *function);

/* Replaces entries in another library's table of pointers, even if it is constant. Where `entries`
 * has NULL, the table stays as it is. After false, nothing has changed. */
bool library_edit_table(const void *table, void *const *entries, size_t count);

#endif
