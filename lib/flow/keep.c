#include "flow/keep.h"

#include "base/record.h"
#include "base/words.h"
#include "flow/describe.h"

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

static bool has_been_finished(const struct entry *entry)
{
    struct buf kernels = {0};
    bool finished = entry->section[SECTION_MACHINE_CODE].size > 0;
    entry_read(entry, SECTION_KERNELS, &kernels, NULL);
    struct cursor cursor = {.rest = buf_span(&kernels)};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        finished |= record_get(kernel, "variants").size > 0;
    buf_free(&kernels);
    return finished;
}

/* An entry is replaced only by a better one. Since the look-up, another process may have stored a
 * sound entry that is more finished. Or the entry that could not be read may be sound after all. */
static enum publish how_to_publish(const char *path, const struct result *result)
{
    if (!result->search.replace)
        return PUBLISH_IF_ABSENT;
    if (result->cause.reason == REASON_REFUSED || result->cause.reason == REASON_FORCED)
        return PUBLISH_REPLACE;

    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    struct error error = {0};
    const bool better =
        store_open(&entry, path, result->key, &record, &meta, &error)
            ? (!words_cover(buf_span(&result->product.local_sizes), span_of(meta.local_sizes)) ||
               has_been_finished(&entry)) &&
                  entry_check(&entry, NULL) && meta_is_trusted(&meta)
            : error.fault == FAULT_MEMORY;
    entry_close(&entry);
    buf_free(&record);
    return better ? PUBLISH_IF_ABSENT : PUBLISH_REPLACE;
}

static void keep_entry(struct build *build, struct result *result)
{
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
    if (!stored)
        result_uncached(result, cause_of(REASON_CANNOT_STORE, "%s", error.text));
}

void build_keep(struct build *build, struct result *result)
{
    struct cause unused;
    if (result->outcome == OUTCOME_MISS)
        keep_entry(build, result);
    if (!outcome_is_cached(result->outcome) && cache_can_store(build->cache, &unused))
        put(build, result, kind_for_outcome(result->outcome, reason_name(result->cause.reason)),
            PUBLISH_REPLACE, NULL);
}
