/* Searching in large texts and binaries, where the C library is much faster than span_find. */
#ifndef CLCC_OS_SEARCH_H
#define CLCC_OS_SEARCH_H

#include "base/span.h"

/* The first place where `wanted` occurs in `bytes`, or NULL. */
static inline const char *search_bytes(struct span bytes, struct span wanted)
{
#ifdef _WIN32
    for (const char *at = bytes.data; wanted.size <= (size_t)(span_end(bytes) - at); at++) {
        at = wanted.size
                 ? memchr(at, wanted.data[0], (size_t)(span_end(bytes) - at) - wanted.size + 1)
                 : at;
        if (!at || memcmp(at, wanted.data, wanted.size) == 0)
            return at;
    }
    return NULL;
#else
    return bytes.size ? memmem(bytes.data, bytes.size, wanted.data, wanted.size) : NULL;
#endif
}

#endif
