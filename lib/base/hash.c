#include "base/hash.h"

#include <xxhash.h>

static const char hex_digits[] = "0123456789abcdef";

struct digest digest_of(struct span bytes)
{
    XXH128_canonical_t form;
    struct digest digest;
    XXH128_canonicalFromHash(&form, XXH3_128bits(bytes.data, bytes.size));
    memcpy(digest.bytes, form.digest, DIGEST_SIZE);
    return digest;
}

uint64_t checksum_of(struct span bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

struct digest_text digest_hex(struct digest digest)
{
    struct digest_text hex = {{0}};
    for (size_t i = 0; i < DIGEST_SIZE; i++) {
        hex.text[2 * i] = hex_digits[digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = hex_digits[digest.bytes[i] & 15];
    }
    return hex;
}

bool digest_parse(struct span hex, struct digest *digest)
{
    if (hex.size != DIGEST_DIGITS)
        return false;
    *digest = (struct digest){{0}};
    for (size_t i = 0; i < DIGEST_DIGITS; i++) {
        const char c = hex.data[i];
        if (!is_digit(c) && (c < 'a' || c > 'f'))
            return false;
        const int value = is_digit(c) ? c - '0' : c - 'a' + 10;
        digest->bytes[i / 2] = (unsigned char)(digest->bytes[i / 2] << 4 | value);
    }
    return true;
}
