#include "base/hash.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"

static const char hex_digits[] = "0123456789abcdef";

static struct digest canonical(XXH128_hash_t hash)
{
    XXH128_canonical_t form;
    struct digest digest;
    XXH128_canonicalFromHash(&form, hash);
    memcpy(digest.bytes, form.digest, DIGEST_SIZE);
    return digest;
}

struct digest digest_of(struct span bytes)
{
    return canonical(XXH3_128bits(bytes.data, bytes.size));
}

uint64_t checksum_of(struct span bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

bool digest_of_fd(int fd, struct digest *digest)
{
    const size_t chunk_size = (size_t)256 * 1024;
    XXH3_state_t *state = XXH3_createState();
    char *chunk = malloc(chunk_size);
    ssize_t got = -1;
    if (state && chunk) {
        XXH3_128bits_reset(state);
        while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, chunk_size))) > 0)
            XXH3_128bits_update(state, chunk, (size_t)got);
        *digest = canonical(XXH3_128bits_digest(state));
    }
    free(chunk);
    XXH3_freeState(state);
    return got == 0;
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

struct digest digest_unique(void)
{
    static atomic_uint calls;
    uint64_t seed[4] = {clock_wall_ns(), (uint64_t)getpid(), atomic_fetch_add(&calls, 1), 0};
    /* Containers share process ids. Where the kernel has no randomness yet, the rest must do. */
    if (getrandom(&seed[3], sizeof seed[3], GRND_NONBLOCK) < 0)
        seed[3] = clock_ns();
    return digest_of((struct span){(const char *)seed, sizeof seed});
}
