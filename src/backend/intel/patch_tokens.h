/* The format that Intel's GPU driver had before zebin. Each kernel has its code, and a list of
 * tokens that describe it. */
#ifndef CLCC_BACKEND_INTEL_PATCH_TOKENS_H
#define CLCC_BACKEND_INTEL_PATCH_TOKENS_H

#include <stdint.h>

#include "base/arena.h"

struct token_kernel {
    struct span name;
    struct span code;
    uint64_t simd_width;
    uint64_t registers;
    uint64_t scratch; /* bytes for each thread */
};

typedef VEC(struct token_kernel) token_kernels;

/* The list is in the tool's arena. It is empty for a binary of another format. */
token_kernels patch_tokens_read(struct span binary);

#endif
