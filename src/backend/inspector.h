/* An inspector looks inside one vendor's binaries. It needs an entry, and no device. Each fills in
 * this table, and registry.c lists them. Its functions run in the tool's first process, and may be
 * NULL. */
#ifndef CLCC_BACKEND_INSPECTOR_H
#define CLCC_BACKEND_INSPECTOR_H

#include "store/entry.h"

struct inspector {
    const char *vendor; /* the name in the library's table */

    /* Appends the assembly text. `why` gets a whole reason. */
    bool (*disassemble)(const struct entry_content *entry, struct buf *text, struct error *why);

    /* Gives the LLVM bitcode or the SPIR-V that the binary holds, or nothing. */
    struct span (*intermediate)(struct span binary);

    /* Appends a "kernel" record for each kernel, with its "name" and those figures that the binary
     * tells. docs/format.md lists their fields. */
    void (*measure)(const struct entry_content *entry, struct buf *kernels);
};

#endif
