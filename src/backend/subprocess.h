/* Running another program, such as a compiler, from bytes in memory to bytes in memory. */
#ifndef CLCC_BACKEND_SUBPROCESS_H
#define CLCC_BACKEND_SUBPROCESS_H

#include "base/buf.h"
#include "base/error.h"
#include "os/folder.h"

/* Returns the path of a program in PATH, or NULL. */
const char *subprocess_find(const char *name);

/* Appends words, which end in NULL, to a command. */
void subprocess_add(name_list *command, const char *const *words);

/* The command starts with a path. The program reads `input`. What it prints is appended to `output`
 * and `errors`, which may be the same buffer. It runs under the tool's timeout, and ends
 * with the tool. Returns whether it has succeeded. */
bool subprocess_run(name_list command, struct span input, struct buf *output, struct buf *errors);

/* ---- objdump ----
 *
 * Disassembling the code of a CPU device with binutils. */

/* Appends the disassembly of an ELF file. */
bool objdump_disassemble(struct span object, struct buf *text, struct error *why);

#endif
