/* What a remote sends, and the settings that lead there. */
#include "fuzz.h"

#include "remote/object.h"
#include "share/share.h"

static void read_object(const struct site *site, struct span input)
{
    enum {
        KEY_OFFSET = 16
    };
    struct object object = {0};
    struct digest key = {{0}};
    if (input.size >= KEY_OFFSET + DIGEST_SIZE)
        memcpy(key.bytes, input.data + KEY_OFFSET, DIGEST_SIZE);
    if (object_read(site, key, input, &object, NULL)) {
        const struct entry_content content = sections_content(&object.sections, key);
        REQUIRE(site->keys.trusted.count == 0);
        REQUIRE(digest_equal(digest_of(content.section[SECTION_KEY]), key));
        entry_worth(&content);
    }
    sections_free(&object.sections);
}

void fuzz_remote(struct span input)
{
    struct site site = {.max_size = 1 << 20};
    read_object(&site, input);
    TOOL_PUSH(&site.keys.trusted, PUBLIC_KEY_PREFIX "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=");
    read_object(&site, input);

    /* Its first line as the address, and the rest as a file of keys. */
    struct settings settings;
    struct span url = span_of("");
    span_split(&input, '\n', &url);
    settings_reset(&settings);
    settings_set(&settings, &tool.arena, SETTING_REMOTE, url, "input");
    if (input.size) {
        REQUIRE(file_publish("keys", input, PUBLISH_REPLACE, NULL));
        settings_set(&settings, &tool.arena,
                     input.size % 2 ? SETTING_TRUSTED_KEYS : SETTING_SIGNING_KEY, span_of("keys"),
                     "input");
    }
    if (site_open(&site, &settings, NULL))
        REQUIRE(span_starts(span_of(site.base), "http") && span_ends(span_of(site.base), "/") &&
                (input.size == 0 || site.keys.trusted.count));
}
