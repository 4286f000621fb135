#include "remote/site.h"

#include "base/record.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "os/tool/library.h"
#include "remote/remote.h"
#include "remote/state.h"

/* ---- libcurl ---- */

struct curl_functions libcurl;

static bool libcurl_load(struct error *error)
{
    static bool ready;
    if (ready)
        return true;
    struct error why;
    void *library = library_open("libcurl.so.4", BIND_WHEN_USED, &why);
    bool found = library != NULL;
#define FIND(name)                                                                                 \
    libcurl.name =                                                                                 \
        found ? (__typeof__(libcurl.name))library_symbol(library, "curl_" #name, &why) : NULL;     \
    found = libcurl.name != NULL;
    CURL_FUNCTIONS(FIND)
    if (!found)
        return fail(error, FAULT_ABSENT, "libcurl cannot be loaded: %s", why.text);
    const CURLcode code = libcurl.global_init(CURL_GLOBAL_DEFAULT);
    ready = code == CURLE_OK;
    return ready ||
           fail(error, FAULT_SYSTEM, "libcurl cannot start: %s", libcurl.easy_strerror(code));
}

/* ---- The site ---- */

#define SMALL_NAME "abcdefghijklmnopqrstuvwxyz0123456789-"
#define UNRESERVED SMALL_NAME "ABCDEFGHIJKLMNOPQRSTUVWXYZ._~"

static bool consists_of(const char *text, const char *letters)
{
    return *text && text[strspn(text, letters)] == '\0';
}

static const char *first_of(const char *text, const char *other)
{
    return text && *text ? text : other;
}

/* As a secret store may give it, with a line end. */
static const char *trimmed_variable(const char *name)
{
    return first_of(arena_copy(&tool.arena, span_trim(span_of(settings_variable(name)))), NULL);
}

static const char *url_part(CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    const char *copy =
        libcurl.url_get(url, which, &part, flags) == CURLUE_OK ? tool_printf("%s", part) : NULL;
    libcurl.free(part);
    return copy;
}

/* Four decimal numbers up to 255, without leading zeros. */
static bool is_ipv4_address(struct span text)
{
    size_t count = 0;
    if (span_ends(text, "."))
        return false;
    for (struct span part; span_split(&text, '.', &part); count++) {
        uint64_t number = 0;
        if (!parse_number(part, &number) || number > 255 || (part.size > 1 && part.data[0] == '0'))
            return false;
    }
    return count == 4;
}

/* libcurl answers for "localhost" itself, without asking a resolver. */
static bool is_loopback(const char *host)
{
    return span_is_any_case(span_of(host), "localhost") || strcmp(host, "[::1]") == 0 ||
           (span_starts(span_of(host), "127.") && is_ipv4_address(span_of(host)));
}

static const char *without_last_slashes(const char *text)
{
    struct span span = span_of(text);
    while (span_ends(span, "/"))
        span.size--;
    return arena_copy(&tool.arena, span);
}

/* libcurl's own parser says what the host is, since that is the one that it will contact. */
static const char *take_url(struct site *site, CURLU *url, const char *text)
{
    if (libcurl.url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
        return "is no URL such as https://host/prefix or s3://bucket/prefix";
    const char *scheme = url_part(url, CURLUPART_SCHEME, 0);
    const char *host = url_part(url, CURLUPART_HOST, 0);
    if (!scheme || !host || (strcmp(scheme, "https") != 0 && strcmp(scheme, "http") != 0))
        return "must start with https://, http:// or s3://; a folder goes on CLCC_PATH";
    /* Else a part of the password would be taken for the host. */
    if (strpbrk(text, "?#") || strchr(first_of(url_part(url, CURLUPART_PATH, 0), ""), '@'))
        return "cannot have a query, a fragment or an '@' in its path; in a password, write such "
               "characters as %XX";
    site->is_exposed = strcmp(scheme, "http") == 0 && !is_loopback(host);
    if (strcmp(scheme, "https") == 0)
        site->proxy = first_of(trimmed_variable("https_proxy"), trimmed_variable("HTTPS_PROXY"));
    site->user = url_part(url, CURLUPART_USER, CURLU_URLDECODE);
    site->password = url_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    libcurl.url_set(url, CURLUPART_USER, NULL, 0);
    libcurl.url_set(url, CURLUPART_PASSWORD, NULL, 0);
    site->base = tool_printf("%s/", without_last_slashes(url_part(url, CURLUPART_URL, 0)));
    const char *port = url_part(url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    site->host = port ? tool_printf("%s:%s", host, port) : host;
    site->path = tool_printf("%s/", without_last_slashes(url_part(url, CURLUPART_PATH, 0)));
    return NULL;
}

static bool parse_url(struct site *site, const char *text, const char *what, struct error *error)
{
    CURLU *url = libcurl.url();
    need_memory(url != NULL);
    const char *fault = take_url(site, url, text);
    libcurl.url_cleanup(url);
    return !fault ||
           fail(error, FAULT_INVALID, "%s, '%s', %s", what, url_shown(&tool.arena, text), fault);
}

/* The one spelling that S3's signatures allow. */
static const char *encode_prefix(struct span prefix)
{
    struct buf path = {0};
    for (struct span step; span_split(&prefix, '/', &step);) {
        for (size_t i = 0; i < step.size; i++)
            buf_printf(&path, strchr(UNRESERVED, step.data[i]) ? "%c" : "%%%02X",
                       (unsigned char)step.data[i]);
        if (step.size)
            buf_add_char(&path, '/');
    }
    return tool_keep(&path).data;
}

static bool open_s3(struct site *site, const char *url, struct error *error)
{
    struct span rest = span_after(span_of(url), strlen("s3://"));
    struct span name = span_of("");
    span_split(&rest, '/', &name);
    const char *bucket = arena_copy(&tool.arena, name);
    const char *endpoint = remote_s3_endpoint();
    const char *region = first_of(trimmed_variable("AWS_REGION"),
                                  first_of(trimmed_variable("AWS_DEFAULT_REGION"), "us-east-1"));
    if (!consists_of(bucket, UNRESERVED))
        return fail(error, FAULT_INVALID,
                    "the remote, '%s', names no bucket: write s3://bucket/prefix, and set the AWS "
                    "variables",
                    site->shown);
    if (!consists_of(region, endpoint ? UNRESERVED : SMALL_NAME))
        return fail(error, FAULT_INVALID, "AWS_REGION is no region such as eu-west-1");

    /* Amazon's certificate covers no name with a dot in it. */
    const bool in_host = !endpoint && consists_of(bucket, SMALL_NAME);
    if (!endpoint)
        endpoint = tool_printf("https://%s%ss3.%s.amazonaws.com%s", in_host ? bucket : "",
                               in_host ? "." : "", region,
                               span_starts(span_of(region), "cn-") ? ".cn" : "");
    if (!parse_url(site, endpoint, "the S3 endpoint", error))
        return false;
    /* Parsed again, so that the path that is signed is the one that libcurl sends. */
    const char *whole = tool_printf("%s%s%s%s", site->base, in_host ? "" : bucket,
                                    in_host ? "" : "/", encode_prefix(rest));
    if (!parse_url(site, whole, "the remote", error))
        return false;
    site->region = region;
    site->user = trimmed_variable("AWS_ACCESS_KEY_ID");
    site->password = trimmed_variable("AWS_SECRET_ACCESS_KEY");
    site->token = site->user ? trimmed_variable("AWS_SESSION_TOKEN") : NULL;
    site->authorities = first_of(site->authorities, settings_variable("AWS_CA_BUNDLE"));
    return !site->user == !site->password ||
           fail(error, FAULT_INVALID,
                "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
}

static bool open_http(struct site *site, const struct settings *settings, struct error *error)
{
    if (!parse_url(site, settings->value[SETTING_REMOTE].text, "the remote", error))
        return false;
    site->user = first_of(settings->value[SETTING_REMOTE_USER].text, site->user);
    site->password = first_of(settings->value[SETTING_REMOTE_PASSWORD].text, site->password);
    site->token = first_of(settings->value[SETTING_REMOTE_TOKEN].text, NULL);
    if (site->token && site->user)
        return fail(error, FAULT_INVALID, "the remote has both a token and a user: set only one");
    return site->user || !site->password ||
           fail(error, FAULT_INVALID, "the remote has a password, and no user");
}

/* It could end a header and start another. */
static bool has_control(const char *text)
{
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ')
            return true;
    return false;
}

bool site_open(struct site *site, const struct settings *settings, struct error *error)
{
    const char *url = settings->value[SETTING_REMOTE].text;
    const uint64_t max_size = settings->value[SETTING_REMOTE_MAX_SIZE].number;
    *site = (struct site){.shown = setting_shown(settings, &tool.arena, SETTING_REMOTE),
                          .authorities = settings->value[SETTING_REMOTE_CA].text,
                          .max_size = max_size ? max_size : UINT64_MAX};
    if (!keyring_load(&site->keys, settings, error) || !libcurl_load(error) ||
        !(remote_is_s3(url) ? open_s3(site, url, error) : open_http(site, settings, error)))
        return false;
    site->authorities = first_of(
        site->authorities,
        first_of(settings_variable("CURL_CA_BUNDLE"),
                 first_of(settings_variable("SSL_CERT_FILE"), settings_variable("SSL_CERT_DIR"))));
    if (has_control(site->user) || has_control(site->password) || has_control(site->token))
        return fail(error, FAULT_INVALID,
                    "a credential of the remote has a line end or another control character in it");
    return !site->is_exposed || site->keys.trusted.count ||
           fail(error, FAULT_INVALID,
                "%s is plain http, where anyone on the way could send code to run: use https, or "
                "set CLCC_TRUSTED_KEYS",
                site->base);
}

void remote_review(void (*warn)(const char *finding, const char *cure))
{
    const struct settings *settings = &tool_cache_quietly()->settings;
    const char *signing = settings->value[SETTING_SIGNING_KEY].text;
    struct site site;
    struct file_status status;
    if (!site_open(&site, settings, NULL))
        return;
    if (site.is_exposed && (site.token || (site.password && !site.region)))
        warn("its credentials cross the network unencrypted", "use https");
    if (signing[0] == '/' && file_status(signing, &status) && status.is_open_to_all)
        warn("the signing key's file is open to all users", "close it with 'chmod o-rwx'");
}
