#include "build/build.h"

#include "base/words.h"
#include "build/describe.h"

static bool put(const struct build *build, const struct result *result, enum item_kind kind,
                enum publish how, struct error *error)
{
    struct arena arena = {0};
    const struct entry_content content = describe_entry(build, result, &arena);
    const bool done =
        arena.failed ? fail_memory(error) : cache_put(build->cache, &content, kind, how, error);
    arena_free(&arena);
    return done;
}

/* An entry is only replaced by a better one. Another process may have stored a sound one, with
 * more local sizes, since the look-up. */
static enum publish how_to_publish(const char *path, const struct result *result)
{
    if (!result->replace)
        return PUBLISH_IF_ABSENT;
    if (result->cause.reason == REASON_REFUSED || result->cause.reason == REASON_FORCED)
        return PUBLISH_REPLACE;

    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    const bool better = store_open(&entry, path, result->key, &record, &meta, NULL) &&
                        !words_cover(buf_span(&result->local_sizes), span_of(meta.local_sizes)) &&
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
        store_remove(store_path(&arena, dir, result->key, ITEM_DROPPED), NULL);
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
