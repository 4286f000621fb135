#include "remote/keys.h"

#include <sodium.h>

#include "base/cursor.h"
#include "cli/tool.h"
#include "os/encoding.h"
#include "os/file.h"
#include "remote/remote.h"

#define MAGIC "CLCCSIG\n"
#define PURPOSE "clcc entry 1\n"

enum {
    KEY_SIZE = 32, /* a public key, or a secret one's seed */
    MAX_KEY_FILE_SIZE = 1024 * 1024
};

static bool start_sodium(struct error *error)
{
    return sodium_init() >= 0 || fail(error, FAULT_SYSTEM, "libsodium cannot start");
}

static const char *key_word(const char *prefix, const unsigned char *key)
{
    char text[sodium_base64_ENCODED_LEN(KEY_SIZE, sodium_base64_VARIANT_ORIGINAL)];
    return tool_printf(
        "%s%s", prefix,
        sodium_bin2base64(text, sizeof text, key, KEY_SIZE, sodium_base64_VARIANT_ORIGINAL));
}

static bool parse_key(struct span word, const char *prefix, unsigned char *key)
{
    size_t size = 0;
    if (!span_starts(word, prefix))
        return false;
    word = span_after(word, strlen(prefix));
    return sodium_base642bin(key, KEY_SIZE, word.data, word.size, NULL, &size, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           size == KEY_SIZE;
}

/* Passes over white space and comments. */
static bool next_word(struct span *text, struct span *word)
{
    for (*text = span_trim(*text); span_starts(*text, "#"); *text = span_trim(*text))
        while (text->size && text->data[0] != '\n' && text->data[0] != '\r')
            *text = span_after(*text, 1);
    *word = (struct span){text->data, 0};
    while (word->size < text->size && !is_space(text->data[word->size]))
        word->size++;
    *text = span_after(*text, word->size);
    return word->size > 0;
}

/* The settings have made every path absolute. */
static bool read_keys(struct span item, struct span *text, struct error *error)
{
    struct buf file = {0};
    const char *path = arena_copy(&tool.arena, item);
    const bool done = path[0] != '/' || (file_read(path, MAX_KEY_FILE_SIZE, &file, error) &&
                                         encoding_clean(&file, path, error));
    const struct span content = tool_keep(&file);
    *text = path[0] == '/' ? content : item;
    return done;
}

static bool add_trusted(struct keyring *ring, struct span item, const char *origin,
                        struct error *error)
{
    struct span text;
    struct error why;
    const size_t before = ring->trusted.count;
    const char *where = span_starts(item, "/") ? tool_printf("%.*s", SPAN_ARG(item)) : origin;
    if (!read_keys(item, &text, &why))
        return fail(error, why.fault, "%s names neither a public key nor a file of them: %.800s",
                    origin, why.text);
    for (struct span word; next_word(&text, &word);) {
        unsigned char key[KEY_SIZE];
        if (span_starts(word, SECRET_KEY_PREFIX))
            return fail(error, FAULT_INVALID, "%s holds a secret key, where the public one belongs",
                        where);
        if (!parse_key(word, PUBLIC_KEY_PREFIX, key))
            return fail(error, FAULT_INVALID,
                        "%s holds something that is no public key of 'clcc keygen'", where);
        TOOL_PUSH(&ring->trusted, key_word(PUBLIC_KEY_PREFIX, key));
    }
    return ring->trusted.count > before || fail(error, FAULT_INVALID, "%s holds no key", where);
}

/* The value is never quoted: what was taken for a path may be a key without its prefix. */
static bool add_secret(struct keyring *ring, const struct setting_value *value, struct error *error)
{
    struct span text;
    struct span word;
    struct error why;
    unsigned char seed[KEY_SIZE];
    unsigned char public[PUBLIC_KEY_SIZE];
    if (!read_keys(span_of(value->text), &text, &why))
        return fail(error, why.fault, "the signing key's file, from %s, %s", value->origin,
                    why.fault == FAULT_ABSENT ? "does not exist" : "cannot be read");
    next_word(&text, &word);
    if (!parse_key(word, SECRET_KEY_PREFIX, seed))
        return fail(error, FAULT_INVALID, "the signing key, from %s, is %s", value->origin,
                    span_starts(word, PUBLIC_KEY_PREFIX)
                        ? "a public key, where the secret one belongs"
                        : "no secret key of 'clcc keygen'");
    crypto_sign_seed_keypair(public, ring->secret, seed);
    ring->can_sign = true;
    TOOL_PUSH(&ring->trusted, key_word(PUBLIC_KEY_PREFIX, public));
    return true;
}

bool keyring_load(struct keyring *ring, const struct settings *settings, struct error *error)
{
    const struct setting_value *trusted = &settings->value[SETTING_TRUSTED_KEYS];
    const struct setting_value *signing = &settings->value[SETTING_SIGNING_KEY];
    if (!start_sodium(error) || (*signing->text && !add_secret(ring, signing, error)))
        return false;
    struct span list = span_of(trusted->text);
    for (struct span item; span_split(&list, ',', &item);)
        if (item.size && !add_trusted(ring, item, trusted->origin, error))
            return false;
    return true;
}

bool keyring_trusts(const struct keyring *ring, const char *key)
{
    VEC_EACH(trusted, &ring->trusted)
        if (strcmp(*trusted, key) == 0)
            return true;
    return false;
}

struct message {
    unsigned char bytes[sizeof PURPOSE - 1 + crypto_generichash_BYTES_MAX];
};

static struct message message_for(struct span entry)
{
    struct message message = {PURPOSE};
    crypto_generichash(message.bytes + strlen(PURPOSE), crypto_generichash_BYTES_MAX,
                       (const unsigned char *)entry.data, entry.size, NULL, 0);
    return message;
}

void keyring_sign(const struct keyring *ring, struct buf *entry)
{
    const struct message message = message_for(buf_span(entry));
    unsigned char public[PUBLIC_KEY_SIZE];
    unsigned char signature[crypto_sign_BYTES];
    crypto_sign_ed25519_sk_to_pk(public, ring->secret);
    crypto_sign_detached(signature, NULL, message.bytes, sizeof message.bytes, ring->secret);
    buf_add_text(entry, MAGIC);
    buf_add(entry, (struct span){(const char *)public, sizeof public});
    buf_add(entry, (struct span){(const char *)signature, sizeof signature});
}

const char *keyring_verify(const struct keyring *ring, struct span entry, struct span signature,
                           struct error *error)
{
    struct cursor cursor = {.rest = signature};
    const bool has_magic = span_is(cursor_bytes(&cursor, strlen(MAGIC)), MAGIC);
    const unsigned char *key = (const unsigned char *)cursor_bytes(&cursor, PUBLIC_KEY_SIZE).data;
    const unsigned char *proof =
        (const unsigned char *)cursor_bytes(&cursor, crypto_sign_BYTES).data;
    if (signature.size && (!has_magic || cursor.failed || cursor.rest.size)) {
        fail(error, FAULT_CORRUPT, "what follows it is no signature");
        return NULL;
    }
    if (ring->trusted.count == 0)
        return "";
    if (signature.size == 0) {
        fail(error, FAULT_INVALID, "it is not signed");
        return NULL;
    }
    const char *signer = key_word(PUBLIC_KEY_PREFIX, key);
    const struct message message = message_for(entry);
    if (!keyring_trusts(ring, signer))
        fail(error, FAULT_INVALID, "it is signed by %s, which is not a trusted key", signer);
    else if (crypto_sign_verify_detached(proof, message.bytes, sizeof message.bytes, key) != 0)
        fail(error, FAULT_CORRUPT, "it has been altered since it was signed");
    else
        return signer;
    return NULL;
}

bool remote_make_keys(struct key_texts *texts, struct error *error)
{
    unsigned char seed[KEY_SIZE];
    unsigned char public[PUBLIC_KEY_SIZE];
    unsigned char secret[SECRET_KEY_SIZE];
    if (!start_sodium(error))
        return false;
    randombytes_buf(seed, sizeof seed);
    crypto_sign_seed_keypair(public, secret, seed);
    *texts =
        (struct key_texts){key_word(SECRET_KEY_PREFIX, seed), key_word(PUBLIC_KEY_PREFIX, public)};
    return true;
}
