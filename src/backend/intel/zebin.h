/* Zebin is the format of the binaries for Intel's GPUs. It is an ELF file, whose section .ze_info
 * describes the kernels in YAML. */
#ifndef CLCC_BACKEND_INTEL_ZEBIN_H
#define CLCC_BACKEND_INTEL_ZEBIN_H

#include "base/buf.h"

/* Appends the descriptions of its kernels, as store/kernels.h reads them. `log` may be NULL. */
void zebin_describe(struct span binary, const char *log, struct buf *kernels);

/* Compilers up to 2022 tell a kernel's spills only in a warning, which -w does not silence. This
 * returns their bytes. */
uint64_t intel_spills_in_log(const char *log, const char *kernel);

/* The compiler adds a kernel that holds the program's functions and constants, which old drivers
 * show to the application. Where that kernel has no functions and no addresses to fill in, this
 * takes it off the list. */
void zebin_hide_symbol_table(struct buf *binary);

#endif
