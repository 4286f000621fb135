/* AMD's binary is called a code object. It has only machine code, and notes that describe its
 * kernels. This module is also AMD's inspector. Call comgr_load first. */
#ifndef CLCC_BACKEND_AMD_CODE_OBJECT_H
#define CLCC_BACKEND_AMD_CODE_OBJECT_H

#include "base/buf.h"

/* Whether a kernel may spill in a function that it calls, which the notes do not tell. */
bool code_object_hides_spills(struct span binary);

/* Appends the descriptions of its kernels, as store/kernels.h reads them. A kernel's figures
 * include the functions that it calls. `frames` is the same code in LLVM's MIR, with its stacks
 * laid out, or "". Without it, a kernel whose spills are hidden gets no such field. */
void code_object_describe(struct span binary, const char *chip, const char *frames,
                          struct buf *kernels);

#endif
