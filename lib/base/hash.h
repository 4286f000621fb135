/* XXH3: 128-bit digests name things, 64-bit checksums guard them. Both stop accidents only. */
#ifndef CLCC_BASE_HASH_H
#define CLCC_BASE_HASH_H

#include <stdint.h>

#include "base/span.h"

enum {
    DIGEST_SIZE = 16,
    DIGEST_DIGITS = 2 * DIGEST_SIZE
};

/* xxHash's canonical, big-endian form: the same bytes on every machine. */
struct digest {
    unsigned char bytes[DIGEST_SIZE];
};

struct digest_text {
    char text[DIGEST_DIGITS + 1];
};

struct digest digest_of(struct span bytes);
uint64_t checksum_of(struct span bytes);

/* Lower-case hex. `digest_hex(d).text` lives to the end of the full expression. */
struct digest_text digest_hex(struct digest digest);
bool digest_parse(struct span hex, struct digest *digest);

static inline struct span digest_span(const struct digest *digest)
{
    return (struct span){(const char *)digest->bytes, DIGEST_SIZE};
}

static inline bool digest_equal(struct digest a, struct digest b)
{
    return memcmp(a.bytes, b.bytes, DIGEST_SIZE) == 0;
}

#endif
