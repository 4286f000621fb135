/* What a program's kernels need of a device, read from the text of LLVM's IR as clang writes it for
 * spirv64. */
#ifndef CLCC_BACKEND_OPENCL_IR_H
#define CLCC_BACKEND_OPENCL_IR_H

#include "base/buf.h"

/* Appends a "kernel" record for each kernel: see docs/internals.md. It returns false, with errors
 * in the log, if a kernel reaches a symbol that is not defined, or a function that calls itself. */
bool ir_describe(const char *text, struct buf *kernels, struct buf *log);

#endif
