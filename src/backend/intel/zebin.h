/* Zebin is the format of the binaries for Intel's GPUs. It is an ELF file, whose section .ze_info
 * describes the kernels in YAML. */
#ifndef CLCC_BACKEND_INTEL_ZEBIN_H
#define CLCC_BACKEND_INTEL_ZEBIN_H

#include "base/buf.h"

/* Appends the descriptions of its kernels, as store/kernels.h reads them. */
void zebin_describe(struct span binary, struct buf *kernels);

/* The compiler adds a kernel that holds the program's functions and constants, which old drivers
 * show to the application. Where that kernel has no functions, this takes it off the list. */
void zebin_hide_symbol_table(struct buf *binary);

#endif
