#include "remote/transfer.h"

#include <sodium.h>
#include <time.h>

#include "base/record.h"
#include "cli/tool.h"
#include "os/clock.h"
#include "remote/object.h"
#include "store/store.h"

/* ---- S3's signature ---- */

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

/* The headers that sign a request for `name`, below the site's base, now. A body makes it a PUT.
 * They live in the tool's arena. */
static header_lines s3_signature_headers(const struct site *site, const char *name,
                                         struct span body)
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

/* ---- The transfer ---- */

enum {
    MAX_COMPLAINT_SIZE = 4096,
    MAX_RETRY_AFTER_S = 24 * 3600,

    HTTP_OK = 200,
    HTTP_REDIRECTS = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_NOT_ALLOWED = 405,
    HTTP_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_CONDITION_FAILED = 412,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERRORS = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

/* A refused option could be the one that verifies the server. */
#define SET(transfer, option, value)                                                               \
    (libcurl.easy_setopt((transfer)->handle, option, value) == CURLE_OK                            \
         ? (void)0                                                                                 \
         : die(EXIT_ENVIRONMENT, "this libcurl does not take " #option))

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool body_may_go_on(struct transfer *transfer)
{
    const struct buf *body = &transfer->body;
    if (transfer->upload.size || status_of(transfer) != HTTP_OK)
        return body->size < MAX_COMPLAINT_SIZE;
    if (transfer->most == 0 && body->size >= ENTRY_HEAD_SIZE &&
        !object_bound(transfer->site, transfer->key, buf_span(body), &transfer->most,
                      &transfer->error))
        return false;
    return transfer->most == 0 || body->size <= transfer->most ||
           fail(&transfer->error, FAULT_CORRUPT, "it is longer than its header says");
}

static size_t take_body(const char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    buf_add(&transfer->body, (struct span){data, size * count});
    need_memory(!transfer->body.failed);
    transfer->dropped = !body_may_go_on(transfer);
    return transfer->dropped ? 0 : size * count;
}

static size_t take_header(const char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct span value = {data, size * count};
    struct span name;
    if (!span_split(&value, ':', &name))
        return size * count;
    value = span_trim(value);
    /* Only a strong tag can be a condition. */
    if (span_is_word(name, "etag") && span_starts(value, "\"") && value.size < ETAG_SIZE &&
        !span_has_any(value, "\r\n"))
        snprintf(transfer->etag, ETAG_SIZE, "%.*s", SPAN_ARG(value));
    uint64_t seconds = 0;
    if (span_is_word(name, "retry_after") && parse_number(value, &seconds))
        transfer->retry_after_ns =
            (seconds < MAX_RETRY_AFTER_S ? seconds : MAX_RETRY_AFTER_S) * NS_PER_SECOND;
    return size * count;
}

static int take_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                         curl_off_t sent)
{
    (void)to_get, (void)to_send;
    ((struct transfer *)context)->moved = (uint64_t)(got + sent);
    return 0;
}

static void add_header(struct transfer *transfer, const char *line)
{
    transfer->headers = libcurl.slist_append(transfer->headers, line);
    need_memory(transfer->headers != NULL);
}

static void set_up_credentials(struct transfer *transfer, const char *name)
{
    const struct site *site = transfer->site;
    if (site->region && site->user) {
        const header_lines lines = s3_signature_headers(site, name, buf_span(&transfer->upload));
        VEC_EACH(line, &lines)
            add_header(transfer, *line);
    } else if (site->user) {
        SET(transfer, CURLOPT_USERNAME, site->user);
        SET(transfer, CURLOPT_PASSWORD, site->password ? site->password : "");
    } else if (site->token) {
        add_header(transfer, tool_printf("Authorization: Bearer %s", site->token));
    }
}

/* OpenSSL reads a folder's certificates when it needs them, and all of a file's at once, which for
 * the system's takes several times as long as the rest of a fetch. */
static void set_up_authorities(struct transfer *transfer)
{
    const curl_version_info_data *built = libcurl.version_info(CURLVERSION_NOW);
    const char *named = transfer->site->authorities;
    const bool is_systems = !named || span_is(span_of(built->cainfo), named);
    const char *place = is_systems ? built->capath : named;
    const bool is_folder = place && file_kind(place) == FILE_FOLDER;
    if (is_systems && !is_folder)
        return;
    SET(transfer, CURLOPT_CAINFO, is_folder ? NULL : place);
    if (is_folder || built->capath)
        SET(transfer, CURLOPT_CAPATH, is_folder ? place : NULL);
}

void transfer_open(struct transfer *transfer, const struct site *site)
{
    buf_free(&transfer->body);
    *transfer = (struct transfer){transfer->key, transfer->upload, transfer->condition,
                                  .site = site, .handle = libcurl.easy_init()};
    need_memory(transfer->handle != NULL);
    const char *path = store_path(&tool.arena, "", transfer->key, ITEM_ENTRY);
    SET(transfer, CURLOPT_URL, tool_printf("%s%s", site->base, path + 1));
    /* Left alone, libcurl would also send plain http, even for loopback, through a proxy. */
    SET(transfer, CURLOPT_PROXY, site->proxy ? site->proxy : "");
    SET(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(transfer, CURLOPT_USERAGENT, "clcc/" PACKAGE_VERSION);
    SET(transfer, CURLOPT_ERRORBUFFER, transfer->message);
    SET(transfer, CURLOPT_WRITEFUNCTION, take_body);
    SET(transfer, CURLOPT_WRITEDATA, transfer);
    SET(transfer, CURLOPT_HEADERFUNCTION, take_header);
    SET(transfer, CURLOPT_HEADERDATA, transfer);
    SET(transfer, CURLOPT_XFERINFOFUNCTION, take_progress);
    SET(transfer, CURLOPT_XFERINFODATA, transfer);
    SET(transfer, CURLOPT_NOPROGRESS, 0L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Do not wait for a name server that has missed the deadline. */
    libcurl.easy_setopt(transfer->handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    set_up_authorities(transfer);
    set_up_credentials(transfer, path + 1);
    if (transfer->upload.size) {
        SET(transfer, CURLOPT_CUSTOMREQUEST, "PUT");
        SET(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->upload.size);
        SET(transfer, CURLOPT_POSTFIELDS, transfer->upload.data);
        add_header(transfer, "Content-Type: application/octet-stream");
    }
    if (transfer->condition)
        add_header(transfer, transfer->condition);
    SET(transfer, CURLOPT_HTTPHEADER, transfer->headers);
}

/* None of the server's own words are passed on: they may repeat a credential. */
static const char *s3_code(const struct transfer *transfer)
{
    static const char *const codes[] = {"NoSuchBucket",
                                        "InvalidAccessKeyId",
                                        "SignatureDoesNotMatch",
                                        "ExpiredToken",
                                        "InvalidToken",
                                        "RequestTimeTooSkewed",
                                        "PermanentRedirect",
                                        "AuthorizationHeaderMalformed",
                                        "RequestTimeout",
                                        "InternalError",
                                        "SlowDown"};
    for (size_t i = 0; transfer->site->region && i < COUNT_OF(codes); i++)
        if (span_find(buf_span(&transfer->body), tool_printf("<Code>%s</Code>", codes[i])))
            return codes[i];
    return NULL;
}

static const char *meaning_of(const struct transfer *transfer, long status)
{
    const struct site *site = transfer->site;
    if (s3_code(transfer))
        return s3_code(transfer);
    if (status >= HTTP_REDIRECTS && status < HTTP_BAD_REQUEST)
        return "a redirect, which is not followed";
    if (status == HTTP_FORBIDDEN && site->region && !transfer->upload.size)
        return "access is denied, as it is to a missing entry without s3:ListBucket";
    switch (status) {
    case HTTP_UNAUTHORIZED:
        return site->user || site->token ? "the credentials are not accepted"
                                         : "it wants credentials";
    case HTTP_FORBIDDEN:
        return "access is denied";
    case HTTP_NOT_FOUND:
    case HTTP_NOT_ALLOWED:
        return "it takes no uploads there";
    case HTTP_CONFLICT:
        return "it does not create folders; nginx needs create_full_put_path";
    case HTTP_TOO_LARGE:
        return "the entry is too large for it; nginx needs client_max_body_size";
    case HTTP_TOO_MANY:
    case HTTP_UNAVAILABLE:
        return "it is overloaded";
    default:
        return status >= HTTP_SERVER_ERRORS ? "an error of the server's"
                                            : "which is not understood";
    }
}

/* Whether the same request may succeed in a moment. S3 says that of its 500 and of one 400. */
static bool is_passing(const struct transfer *transfer, long status)
{
    return status == HTTP_TIMEOUT || status == HTTP_TOO_MANY || status == HTTP_BAD_GATEWAY ||
           status == HTTP_UNAVAILABLE || status == HTTP_GATEWAY_TIMEOUT ||
           (status == HTTP_SERVER_ERRORS && transfer->site->region) ||
           span_is(span_of(s3_code(transfer)), "RequestTimeout");
}

static enum answer judge_status(struct transfer *transfer, long status)
{
    const bool is_put = transfer->upload.size > 0;
    if (is_put ? status >= HTTP_OK && status < HTTP_REDIRECTS : status == HTTP_OK)
        return transfer->dropped && !is_put ? ANSWER_UNFIT : ANSWER_DONE;
    if (status == HTTP_NOT_FOUND && !is_put && !s3_code(transfer))
        return ANSWER_ABSENT;
    fail(&transfer->error, FAULT_SYSTEM, "%s answered a %s with %ld: %s", transfer->site->shown,
         is_put ? "PUT" : "GET", status, meaning_of(transfer, status));
    /* SeaweedFS may give 500 to one of two that arrive together. */
    if (transfer->condition && !s3_code(transfer) &&
        (status == HTTP_CONDITION_FAILED || status == HTTP_CONFLICT || status == HTTP_NOT_FOUND ||
         status == HTTP_SERVER_ERRORS || status == HTTP_NOT_IMPLEMENTED ||
         status == HTTP_BAD_REQUEST))
        return ANSWER_CONDITION;
    transfer->is_busy = is_passing(transfer, status);
    return transfer->is_busy || status >= HTTP_SERVER_ERRORS ? ANSWER_DOWN : ANSWER_ERROR;
}

/* libcurl's words about a proxy that it cannot use repeat the proxy's password. */
static const char *trouble_of(const struct transfer *transfer, CURLcode code)
{
    const char *proxy = transfer->site->proxy;
    const char *words = *transfer->message ? transfer->message : libcurl.easy_strerror(code);
    if (!proxy)
        return words;
    return tool_printf("%s (https_proxy is %s)",
                       span_starts(span_of(words), "Unsupported proxy")
                           ? "the proxy's address is not understood"
                           : words,
                       url_shown(&tool.arena, proxy));
}

void transfer_judge(struct transfer *transfer, CURLcode code)
{
    const long status = status_of(transfer);
    if (code == CURLE_OK || transfer->dropped || status >= HTTP_REDIRECTS) {
        transfer->answer = judge_status(transfer, status);
        return;
    }
    const bool distrusted =
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    transfer->answer = distrusted ? ANSWER_ERROR : ANSWER_DOWN;
    fail(&transfer->error, FAULT_SYSTEM, "%s %s: %s", transfer->site->shown,
         distrusted ? "cannot be verified (see CLCC_REMOTE_CA)"
         : status   ? "broke off"
                    : "cannot be reached",
         trouble_of(transfer, code));
}

void transfer_close(struct transfer *transfer)
{
    libcurl.easy_cleanup(transfer->handle);
    libcurl.slist_free_all(transfer->headers);
    transfer->handle = NULL;
    transfer->headers = NULL;
}

void transfer_free(struct transfer *transfer)
{
    buf_free(&transfer->upload);
    buf_free(&transfer->body);
}
