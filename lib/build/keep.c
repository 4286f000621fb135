#include "build/build.h"

#include "base/record.h"
#include "build/describe.h"
#include "driver/local_size.h"
#include "store/trim.h"

static bool encode(const struct build *build, const struct result *result, struct buf *bytes,
                   struct error *error)
{
    const struct settings *settings = &build->cache->settings;
    const bool with_source = settings_on(settings, SETTING_KEEP_SOURCE);
    struct arena arena = {0};
    struct buf meta = {0};
    struct buf logs = {0};
    struct buf includes = {0};
    struct buf headers = {0};

    const struct meta description = describe_meta(build, result, &arena);
    meta_encode(&description, &meta);
    record_add(&logs, "log", buf_span(&result->log));
    record_add(&logs, "output", buf_span(&result->output));
    describe_includes(&includes, &build->scan);
    if (with_source)
        describe_headers(&headers, &build->scan);

    const struct entry_content content = {
        result->key,
        {
            [SECTION_META] = buf_span(&meta),
            [SECTION_LOG] = buf_span(&logs),
            [SECTION_KERNELS] = buf_span(&result->kernels),
            [SECTION_BINARY] =
                result->outcome == OUTCOME_MISS ? buf_span(&result->binary) : span_of(""),
            [SECTION_KEY] = buf_span(&result->key_fields),
            [SECTION_TARGET] = buf_span(&result->target->fields),
            [SECTION_INCLUDES] = buf_span(&includes),
            [SECTION_SOURCE] = with_source ? build->recipe.source : span_of(""),
            [SECTION_HEADERS] = buf_span(&headers),
        },
    };
    const bool starved = arena.failed || meta.failed || logs.failed || includes.failed ||
                         headers.failed || result->log.failed || result->kernels.failed ||
                         result->local_sizes.failed;
    const bool done =
        starved ? fail_memory(error)
                : entry_encode(&content, settings_on(settings, SETTING_COMPRESS), bytes, error);
    buf_free(&meta);
    buf_free(&logs);
    buf_free(&includes);
    buf_free(&headers);
    arena_free(&arena);
    return done;
}

static bool put(const struct build *build, const struct result *result, enum item_kind kind,
                enum publish how, struct error *error)
{
    const struct cache *cache = build->cache;
    struct buf bytes = {0};
    const uint64_t limit = cache->settings.value[SETTING_MAX_SIZE].number;
    const bool done = encode(build, result, &bytes, error) &&
                      trim_has_room(bytes.size, limit, error) &&
                      store_put(cache->dir, result->key, kind, buf_span(&bytes), how, error);
    if (done)
        trim_after_store(cache->dir, bytes.size, limit);
    buf_free(&bytes);
    return done;
}

/* An entry is only replaced by a better one. Another process may have stored a sound one, with
 * more local sizes, since the look-up. */
static enum publish how_to_publish(const char *path, const struct result *result)
{
    if (!result->replace)
        return PUBLISH_IF_ABSENT;
    if (result->cause.reason == REASON_REFUSED)
        return PUBLISH_REPLACE;

    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    const bool better =
        store_open(&entry, path, result->key, &record, &meta, NULL) &&
        !local_sizes_cover(buf_span(&result->local_sizes), span_of(meta.local_sizes)) &&
        entry_check(&entry, NULL);
    entry_close(&entry);
    buf_free(&record);
    return better ? PUBLISH_IF_ABSENT : PUBLISH_REPLACE;
}

static bool keep_entry(struct build *build, struct result *result)
{
    if (!scan_unchanged(&build->scan, &result->cause) ||
        !target_is_certain(result->target, &result->cause))
        return false;

    struct arena arena = {0};
    struct error error;
    const char *dir = build->cache->dir;
    const enum publish how =
        how_to_publish(store_path(&arena, dir, result->key, ITEM_ENTRY), result);
    const bool stored = put(build, result, ITEM_ENTRY, how, &error);
    if (stored) {
        store_remove(store_path(&arena, dir, result->key, ITEM_FAILED), NULL);
        store_remove(store_path(&arena, dir, result->key, ITEM_UNCACHED), NULL);
    }
    arena_free(&arena);
    return stored || because(&result->cause, REASON_CANNOT_STORE, "%s", error.text);
}

void build_keep(struct build *build, struct result *result)
{
    struct cause unused;
    if (result->outcome == OUTCOME_MISS && !keep_entry(build, result))
        result->outcome = OUTCOME_UNCACHED;
    if (result->outcome >= OUTCOME_UNCACHED && cache_can_store(build->cache, &unused))
        put(build, result, kind_for_outcome(result->outcome, reason_name(result->cause.reason)),
            PUBLISH_REPLACE, NULL);
}
