#include "base/sha1.h"

enum {
    BLOCK_SIZE = 64,
    ROUNDS = 80
};

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

/* The text is followed by one set bit, zeros, and its length in bits. */
static uint8_t padded_byte(struct span text, size_t padded_size, size_t index)
{
    if (index <= text.size)
        return (uint8_t)(index < text.size ? text.data[index] : 0x80);
    const size_t after = padded_size - 1 - index;
    return (uint8_t)(after < 8 ? (uint64_t)text.size * 8 >> (8 * after) : 0);
}

static uint32_t mix(size_t round, uint32_t b, uint32_t c, uint32_t d)
{
    if (round < 20)
        return ((b & c) | (~b & d)) + 0x5A827999;
    if (round >= 40 && round < 60)
        return ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC;
    return (b ^ c ^ d) + (round < 40 ? 0x6ED9EBA1 : 0xCA62C1D6);
}

struct sha1 sha1_of(struct span text)
{
    uint32_t state[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    const size_t padded_size = (text.size + 8) / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE;
    for (size_t block = 0; block < padded_size; block += BLOCK_SIZE) {
        uint32_t words[ROUNDS] = {0};
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            words[i / 4] = words[i / 4] << 8 | padded_byte(text, padded_size, block + i);
        for (size_t i = BLOCK_SIZE / 4; i < ROUNDS; i++)
            words[i] = rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
        uint32_t now[COUNT_OF(state)];
        memcpy(now, state, sizeof now);
        for (size_t i = 0; i < ROUNDS; i++) {
            const uint32_t first =
                rotate(now[0], 5) + mix(i, now[1], now[2], now[3]) + now[4] + words[i];
            now[1] = rotate(now[1], 30);
            memmove(now + 1, now, sizeof now - sizeof now[0]);
            now[0] = first;
        }
        for (size_t i = 0; i < COUNT_OF(state); i++)
            state[i] += now[i];
    }
    struct sha1 sum;
    for (size_t i = 0; i < sizeof sum.bytes; i++)
        sum.bytes[i] = (uint8_t)(state[i / 4] >> (24 - 8 * (i % 4)));
    return sum;
}
