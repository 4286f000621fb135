/* Ed25519 keys and signatures, through libsodium. A key is one word: its prefix (store/settings.h),
 * and 32 bytes in base64. A signature follows the entry that it covers:
 *
 *     signature = "CLCCSIG\n", public_key[32], ed25519[64]
 *
 * What is signed is "clcc entry 1\n" and the BLAKE2b-512 of the whole entry, whose header holds its
 * key. So no byte can change, and no entry can stand for another. */
#ifndef CLCC_REMOTE_KEYS_H
#define CLCC_REMOTE_KEYS_H

#include "base/buf.h"
#include "base/error.h"
#include "store/settings.h"

enum {
    PUBLIC_KEY_SIZE = 32,
    SECRET_KEY_SIZE = 64,
    SIGNATURE_SIZE = 8 + PUBLIC_KEY_SIZE + 64
};

struct keyring {
    VEC(const char *) trusted; /* as words; the signing key's own is among them */
    bool can_sign;
    unsigned char secret[SECRET_KEY_SIZE];
};

/* Into a zeroed one. A setting that yields no key is an error, and never means "trust all". */
bool keyring_load(struct keyring *ring, const struct settings *settings, struct error *error);

bool keyring_trusts(const struct keyring *ring, const char *key);

/* Appends the signature of what the buffer holds. */
void keyring_sign(const struct keyring *ring, struct buf *entry);

/* `signature` may be empty. Gives the trusted key that made it, or "" where no key is trusted, so
 * that none is needed. NULL, with the reason, when the entry is to be refused. */
const char *keyring_verify(const struct keyring *ring, struct span entry, struct span signature,
                           struct error *error);

#endif
