/* Placeholders, which keep PoCL from compiling code that nobody wants.
 *
 * Taking a binary makes PoCL compile a generic version of every kernel, and every variant that it
 * is asked for in every kernel, unless the file is in its cache. It loads each file and looks for
 * the kernel's symbol. So a placeholder is a shared object with that symbol and no code.
 *
 * They go only into the private cache of a child process, and must never reach an entry. */
#ifndef CLCC_BACKEND_POCL_PLACEHOLDER_H
#define CLCC_BACKEND_POCL_PLACEHOLDER_H

#include "base/span.h"
#include "os/folder.h"

/* A zeroed set is empty. */
struct placeholders {
    struct arena arena;
    name_list paths;
};

/* Puts a placeholder for each variant in the list of words into every program of the private cache.
 * Where that fails, PoCL compiles the code after all. */
void placeholders_put(struct placeholders *set, const char *kernel, struct span variants);

/* Both leave the set empty. Only the first deletes the files. */
void placeholders_remove(struct placeholders *set);
void placeholders_leave(struct placeholders *set);

#endif
