#include "build/build.h"

#include "base/record.h"
#include "build/fetch.h"
#include "driver/kernels.h"

static bool read_entry(const struct cache *cache, const struct entry *entry,
                       const struct meta *meta, struct result *result, struct error *error)
{
    struct buf logs = {0};
    bool done = entry_read(entry, SECTION_LOG, &logs, error) &&
                entry_read(entry, SECTION_KERNELS, &result->kernels, error) &&
                entry_read(entry, SECTION_BINARY, &result->binary, error) &&
                (!settings_on(&cache->settings, SETTING_CUBIN) ||
                 entry_read(entry, SECTION_CUBIN, &result->cubin, error)) &&
                entry_check_rest(entry, error) && entry_has_binary(entry, error);
    if (done) {
        buf_set(&result->log, record_get(buf_span(&logs), "log"));
        buf_set(&result->output, record_get(buf_span(&logs), "output"));
        if (record_get(buf_span(&logs), "options").size)
            buf_set(&result->told_options, record_get(buf_span(&logs), "options"));
        buf_set(&result->local_sizes, span_of(meta->local_sizes));
        result->compile_ns = meta->compile_ns;
        result->finish_ns = meta->finish_ns;
        result->has_no_cubin = *meta->finish_note != '\0';
        result->was_refused =
            !*meta->remote && strcmp(meta->reason, reason_name(REASON_REFUSED)) == 0;
        done = !(result->log.failed || result->output.failed) || fail_memory(error);
    }
    if (!done) {
        buf_free(&result->binary);
        buf_free(&result->cubin);
        buf_free(&result->kernels);
    }
    buf_free(&logs);
    return done;
}

static bool look_in(const struct cache *cache, const struct shelf *shelf, struct result *result,
                    struct error *error)
{
    struct arena arena = {0};
    struct buf record = {0};
    struct entry entry;
    struct meta meta;
    const bool found = shelf_open(shelf, result->key, ITEM_ENTRY, &arena, &entry, error) &&
                       entry_describe(&entry, &record, &meta, error) &&
                       read_entry(cache, &entry, &meta, result, error);
    if (found) {
        result->outcome = OUTCOME_HIT;
        result->cause.reason = result->fetched ? REASON_REMOTE : REASON_NONE;
        result->cause.text[0] = '\0';
        result->in_memory = shelf->memory.data != NULL;
    }
    if (found && shelf->path == cache->dir && entry.status.st_ino &&
        cache->no_writing.reason == REASON_NONE)
        entry_touch(&entry);
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return found;
}

bool build_look_up(const struct build *build, struct result *result)
{
    const struct cache *cache = build->cache;
    buf_free(&result->binary);
    result->outcome = OUTCOME_MISS;
    if (build->uncached.reason != REASON_NONE) {
        result->outcome = OUTCOME_UNCACHED;
        result->cause = build->uncached;
        return false;
    }
    if (result->cause.reason == REASON_NONE)
        because(&result->cause, REASON_ABSENT, "no entry has this key");

    while (result->next_place < cache->shelves.count) {
        const struct shelf *shelf = &cache->shelves.at[result->next_place++];
        struct error error;
        if (look_in(cache, shelf, result, &error))
            return true;
        result->replace |= error.fault != FAULT_ABSENT;
        if (error.fault != FAULT_ABSENT && result->cause.reason == REASON_ABSENT)
            because(&result->cause, REASON_DAMAGED, "%s", error.text);
    }
    return false;
}

bool build_look_again(const struct build *build, struct result *result)
{
    return look_in(build->cache, build->cache->shelves.at, result, NULL);
}

bool build_is_cached(const struct build *build)
{
    bool cached = true;
    VEC_EACH(result, &build->results)
        build_look_up(build, *result);
    fetch_build(build);
    VEC_EACH(result, &build->results) {
        cached &= (*result)->outcome == OUTCOME_HIT;
        (*result)->next_place = 0;
    }
    return cached;
}

bool build_is_unfinished(const struct build *build, const struct result *result)
{
    /* NVIDIA's linker may give machine code by itself. */
    if (!build_makes_executable(build) || span_starts(buf_span(&result->binary), "\177ELF"))
        return false;
    if (result->target->vendor->finishing == FINISHING_KERNELS)
        return kernels_are_undescribed(buf_span(&result->kernels));
    return result->target->vendor->finishing == FINISHING_CUBIN && result->cubin.size == 0 &&
           !result->has_no_cubin && settings_on(&build->cache->settings, SETTING_CUBIN);
}

bool build_await(const struct build *build, struct result *result, struct claim *claim)
{
    const struct cache *cache = build->cache;
    const uint64_t patience_ns = cache->settings.value[SETTING_LOCK_WAIT].number;
    struct cause unused;
    /* What is found after a refusal may be the same binary again. */
    if (result->outcome != OUTCOME_MISS || result->cause.reason == REASON_REFUSED ||
        patience_ns == 0 || !cache_can_store(cache, &unused))
        return false;
    claim_take(claim, cache->dir, result->key, patience_ns);
    if (!build_look_again(build, result))
        return false;
    claim_release(claim);
    return true;
}
