/* Disassembling the code of a CPU device with binutils. */
#ifndef CLCC_BACKEND_OBJDUMP_H
#define CLCC_BACKEND_OBJDUMP_H

#include "base/buf.h"
#include "base/error.h"

/* Appends the disassembly of an ELF file. */
bool objdump_disassemble(struct span object, struct buf *text, struct error *why);

#endif
