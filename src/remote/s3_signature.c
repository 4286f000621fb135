#include "remote/s3_signature.h"

#include <sodium.h>
#include <time.h>

#include "cli/tool.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

struct hash {
    unsigned char bytes[crypto_hash_sha256_BYTES];
};

static const char *hex_of(struct hash hash)
{
    const size_t size = 2 * sizeof hash.bytes + 1;
    return sodium_bin2hex(tool_alloc(size), size, hash.bytes, sizeof hash.bytes);
}

static struct hash hash_of(struct span text)
{
    struct hash hash;
    crypto_hash_sha256(hash.bytes, (const unsigned char *)text.data, text.size);
    return hash;
}

static struct hash keyed_hash(const void *key, size_t key_size, struct span text)
{
    struct hash hash;
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, key_size);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)text.data, text.size);
    crypto_auth_hmacsha256_final(&state, hash.bytes);
    return hash;
}

/* Each step of the scope, and then the text, is hashed with the result so far as its key. */
static struct hash sign(const char *secret, struct span scope, const char *text)
{
    const char *first_key = tool_printf("AWS4%s", secret);
    struct span step = span_of("");
    span_split(&scope, '/', &step);
    struct hash key = keyed_hash(first_key, strlen(first_key), step);
    while (span_split(&scope, '/', &step))
        key = keyed_hash(key.bytes, sizeof key.bytes, step);
    return keyed_hash(key.bytes, sizeof key.bytes, span_of(text));
}

header_lines s3_signature_headers(const struct site *site, const char *name, struct span body)
{
    char now[sizeof "20130524T000000Z"] = "";
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime(&(time_t){time(NULL)}));
    const char *body_hash = hex_of(hash_of(body));
    /* In the order of their names. */
    const char *const covered[][2] = {{"host", site->host},
                                      {"x-amz-content-sha256", body_hash},
                                      {"x-amz-date", now},
                                      {"x-amz-security-token", site->token}};

    header_lines lines = {0};
    const char *names = "";
    const char *values = "";
    for (size_t i = 0; i < COUNT_OF(covered) && covered[i][1]; i++) {
        TOOL_PUSH(&lines, tool_printf("%s: %s", covered[i][0], covered[i][1]));
        names = tool_printf("%s%s%s", names, i ? ";" : "", covered[i][0]);
        values = tool_printf("%s%s:%s\n", values, covered[i][0], covered[i][1]);
    }
    const char *request = tool_printf("%s\n%s%s\n\n%s\n%s\n%s", body.size ? "PUT" : "GET",
                                      site->path, name, values, names, body_hash);
    const char *scope = tool_printf("%.8s/%s/s3/aws4_request", now, site->region);
    const char *text =
        tool_printf(ALGORITHM "\n%s\n%s\n%s", now, scope, hex_of(hash_of(span_of(request))));
    TOOL_PUSH(&lines, tool_printf("Authorization: " ALGORITHM
                                  " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                  site->user, scope, names,
                                  hex_of(sign(site->password, span_of(scope), text))));
    return lines;
}
