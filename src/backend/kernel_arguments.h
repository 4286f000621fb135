/* Describing a kernel's argument from the words that a compiler has written into its binary. */
#ifndef CLCC_BACKEND_KERNEL_ARGUMENTS_H
#define CLCC_BACKEND_KERNEL_ARGUMENTS_H

#include "base/buf.h"

struct argument_words {
    const char *name;
    struct span type;
    const char *address;    /* holds "global", "local" or "constant", or else it is private */
    const char *access;     /* holds "read_only", "write_only" or "read_write", or none */
    const char *qualifiers; /* holds any of "const", "restrict", "volatile" and "pipe" */
};

/* Adds an "argument" field to a kernel's description. */
void kernel_add_argument(struct buf *kernel, const struct argument_words *words);

#endif
