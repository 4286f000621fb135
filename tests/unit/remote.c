/* Addresses that no test may contact, and entries that are sound in all but one way. */
#include <stdlib.h>

#include "base/record.h"
#include "remote/object.h"
#include "support.h"

/* Gives the base URL, or the error. */
static const char *open_site(struct site *site, const char *url)
{
    struct settings settings;
    struct error error;
    settings_reset(&settings);
    settings_set(&settings, &scratch, SETTING_REMOTE, span_of(url), "a test");
    return site_open(site, &settings, &error) ? site->base
                                              : arena_copy(&scratch, span_of(error.text));
}

TEST(addresses)
{
    static const char *const rows[][2] = {
        {" HTTPS://a.test:8443/x// ", "https://a.test:8443/x/"},
        {"https://u:secret@a.test", "https://a.test/"},
        {"http://localhost/x", "http://localhost/x/"},
        {"http://127.1.2.3:81", "http://127.1.2.3:81/"},
        {"http://[::1]/", "http://[::1]/"},
        {"s3://b/p q/", "https://b.s3.us-east-1.amazonaws.com/p%20q/"},
        {"s3://b.c", "https://s3.us-east-1.amazonaws.com/b.c/"},
    };
    struct site site;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(open_site(&site, rows[i][0]), rows[i][1]);
    setenv("AWS_DEFAULT_REGION", "cn-north-1", 1);
    assert_string_equal(open_site(&site, "s3://b"), "https://b.s3.cn-north-1.amazonaws.com.cn/");
    setenv("AWS_REGION", "a.test/", 1);
    assert_holds(open_site(&site, "s3://b"), "no region");
    setenv("AWS_REGION", "auto", 1);
    setenv("AWS_ENDPOINT_URL", "http://a.test", 1);
    assert_holds(open_site(&site, "s3://b"), "plain http");
    setenv("AWS_ENDPOINT_URL_S3", "https://s3.test/", 1);
    assert_string_equal(open_site(&site, "s3://b/p"), "https://s3.test/b/p/");
    setenv("AWS_ACCESS_KEY_ID", "id", 1);
    assert_holds(open_site(&site, "s3://b"), "only one of");
}

TEST(bad_addresses_are_named_without_their_credentials)
{
    static const char *const rows[][2] = {
        {"a.test/x", "is no URL"},
        {"/mnt/cache", "is no URL"},
        {"file:///mnt/cache", "CLCC_PATH"},
        {"ftp://u:secret@a.test", "must start with"},
        {"u:secret@a.test", "a.test"},
        {"https://u:1/secret@a.test", "%XX"},
        {"https://u:1?secret@a.test", "%XX"},
        {"https://a.test/?token=secret", "query"},
        {"s3://id:secret@b", "names no bucket"},
        {"s3://", "names no bucket"},
        {"http://127.0.0.1.a.test", "plain http"},
        {"http://127.0.0.256", "plain http"},
        {"http://127.0.0.1.1", "plain http"},
        {"http://localhost:secret@a.test", "plain http"},
    };
    struct site site;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *text = open_site(&site, rows[i][0]);
        assert_holds(text, rows[i][1]);
        assert_null(strstr(text, "secret"));
    }
}

static struct span target_field(const char *target)
{
    struct buf record = {0};
    record_add_text(&record, "target", digest_hex(digest_of(span_of(target))).text);
    const struct span copy = {arena_copy(&scratch, buf_span(&record)), record.size};
    buf_free(&record);
    return copy;
}

static struct entry_content sound_entry(void)
{
    return (struct entry_content){digest_of(target_field("gpu")),
                                  {[SECTION_META] = target_field("gpu"),
                                   [SECTION_BINARY] = span_of("binary"),
                                   [SECTION_KEY] = target_field("gpu"),
                                   [SECTION_TARGET] = span_of("gpu")}};
}

/* "" when it is taken. */
static const char *refusal(const struct site *site, struct digest key, struct span bytes)
{
    struct object object = {0};
    struct error error;
    const bool taken = object_read(site, key, bytes, &object, &error);
    sections_free(&object.sections);
    return taken ? "" : arena_copy(&scratch, span_of(error.text));
}

static const char *refusal_of_content(const struct entry_content *content)
{
    struct buf bytes = {0};
    assert_true(entry_encode(content, COMPRESS_ALL, &bytes, NULL));
    const char *text = refusal(&(struct site){.max_size = 4096}, content->key, buf_span(&bytes));
    buf_free(&bytes);
    return text;
}

TEST(an_entry_must_be_what_its_label_says)
{
    static const char zeros[8192];
    static const struct {
        enum section section;
        struct span content;
        const char *refusal;
    } rows[] = {
        {SECTION_KEY, {"other", 5}, "another key"},
        {SECTION_TARGET, {"cpu", 3}, "another target"},
        {SECTION_META, {"", 0}, "another target"},
        {SECTION_META, {"\x7f", 1}, "no successful build"},
        {SECTION_BINARY, {"", 0}, "no binary"},
        {SECTION_BINARY, {zeros, sizeof zeros}, "remote_max_size"},
    };
    struct entry_content content = sound_entry();
    assert_string_equal(refusal_of_content(&content), "");
    content.key.bytes[0] ^= 1;
    assert_holds(refusal_of_content(&content), "another key");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        content = sound_entry();
        content.section[rows[i].section] = rows[i].content;
        assert_holds(refusal_of_content(&content), rows[i].refusal);
    }
}

/* The key is RFC 8032's first test vector. The digest pins the format, which is released. */
TEST(every_byte_of_a_signed_entry_counts)
{
    const struct entry_content content = sound_entry();
    struct settings settings;
    struct site site = {.max_size = UINT64_MAX};
    struct buf bytes = {0};
    settings_reset(&settings);
    settings.value[SETTING_SIGNING_KEY].text =
        SECRET_KEY_PREFIX "nWGxne/9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A=";
    assert_true(keyring_load(&site.keys, &settings, NULL));
    assert_string_equal(site.keys.trusted.at[0],
                        PUBLIC_KEY_PREFIX "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=");
    assert_true(object_write(&site, &content, &bytes, NULL));
    assert_string_equal(digest_hex(digest_of(buf_span(&bytes))).text,
                        "a84e394938989554edb4eb78739eba21");
    assert_string_equal(refusal(&site, content.key, buf_span(&bytes)), "");
    for (size_t i = 0; i < bytes.size; i++) {
        assert_string_not_equal(refusal(&site, content.key, (struct span){bytes.data, i}), "");
        bytes.data[i] ^= 1;
        assert_string_not_equal(refusal(&site, content.key, buf_span(&bytes)), "");
        bytes.data[i] ^= 1;
    }
    buf_add_char(&bytes, 0);
    assert_holds(refusal(&site, content.key, buf_span(&bytes)), "no signature");
    buf_free(&bytes);
}

int main(void)
{
    static const char *const inherited[] = {"AWS_REGION",        "AWS_DEFAULT_REGION",
                                            "AWS_ENDPOINT_URL",  "AWS_ENDPOINT_URL_S3",
                                            "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        unsetenv(inherited[i]);
    const struct CMUnitTest tests[] = {IN_FOLDER(addresses),
                                       IN_FOLDER(bad_addresses_are_named_without_their_credentials),
                                       IN_FOLDER(an_entry_must_be_what_its_label_says),
                                       IN_FOLDER(every_byte_of_a_signed_entry_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
