/* SHA-1, only to work out the names that a driver gives its files. Keys use hash.h. */
#ifndef CLCC_BASE_SHA1_H
#define CLCC_BASE_SHA1_H

#include <stdint.h>

#include "base/span.h"

struct sha1 {
    uint8_t bytes[20];
};

struct sha1 sha1_of(struct span text);

#endif
