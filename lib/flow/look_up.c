#include "flow/look_up.h"

#include "base/record.h"
#include "store/kernels.h"

static bool read_entry(const struct cache *cache, const struct entry *entry,
                       const struct meta *meta, struct result *result, struct error *error)
{
    struct buf logs = {0};
    bool done = entry_read(entry, SECTION_LOG, &logs, error) &&
                entry_read(entry, SECTION_KERNELS, &result->product.kernels, error) &&
                entry_read(entry, SECTION_BINARY, &result->product.binary, error) &&
                (!settings_on(&cache->settings, SETTING_MACHINE_CODE) ||
                 entry_read(entry, SECTION_MACHINE_CODE, &result->product.machine_code, error)) &&
                entry_check_rest(entry, error) && entry_has_binary(entry, error);
    if (done) {
        buf_set(&result->product.log, record_get(buf_span(&logs), "log"));
        buf_set(&result->product.output, record_get(buf_span(&logs), "output"));
        if (record_get(buf_span(&logs), "options").size)
            buf_set(&result->product.told_options, record_get(buf_span(&logs), "options"));
        buf_set(&result->product.local_sizes, span_of(meta->local_sizes));
        buf_set(&result->product.assumes, span_of(meta->assumes));
        result->product.compile_ns = meta->compile_ns;
        result->product.finish_ns = meta->finish_ns;
        result->product.has_no_machine_code = *meta->finish_note != '\0';
        result->search.was_refused =
            !*meta->remote && strcmp(meta->reason, reason_name(REASON_REFUSED)) == 0;
        done = !(result->product.log.failed || result->product.output.failed) || fail_memory(error);
    }
    if (!done) {
        product_free_code(&result->product);
        buf_free(&result->product.kernels);
    }
    buf_free(&logs);
    return done;
}

/* The first trouble that a search meets remains the cause of the miss. */
static void pass_over(struct result *result, enum reason reason, const char *why)
{
    result->search.replace = true;
    if (result->cause.reason == REASON_ABSENT)
        because(&result->cause, reason, "%s", why);
}

bool build_look_under(const struct build *build, const struct location *location, struct digest key,
                      struct result *result)
{
    const struct cache *cache = build->cache;
    struct arena arena = {0};
    struct buf record = {0};
    struct entry entry;
    struct meta meta;
    struct error error;
    const bool opened = location_open(location, key, ITEM_ENTRY, &arena, &entry, &error) &&
                        entry_describe(&entry, &record, &meta, &error);
    /* Without a source there is nothing better than the pack's binary. */
    const bool is_distrusted =
        opened && !meta_is_trusted(&meta) && !(build->sourceless && location_is_pack(location));
    const bool found = opened && !is_distrusted && read_entry(cache, &entry, &meta, result, &error);
    if (found) {
        result_hit(result);
        result->search.in_memory = location->memory.data != NULL;
    } else if (is_distrusted) {
        pass_over(result, REASON_DISTRUSTED,
                  "the first release of clcc made the entry, and its binary may be wrong");
    } else if (error.fault != FAULT_ABSENT) {
        pass_over(result, REASON_DAMAGED, error.text);
    }
    if (found && location->path == cache->dir && entry.status.stamp.inode &&
        cache->no_writing.reason == REASON_NONE)
        entry_touch(&entry);
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return found;
}

bool build_look_up(const struct build *build, struct result *result)
{
    result->search.next_location = build->policy->recompiles ? build->cache->locations.count : 0;
    return build_look_further(build, result);
}

bool build_look_further(const struct build *build, struct result *result)
{
    const struct cache *cache = build->cache;
    product_free_code(&result->product);
    if (build->uncached.reason != REASON_NONE) {
        result_uncached(result, build->uncached);
        return false;
    }
    static const struct cause absent = {REASON_ABSENT, NO_SUCH_ENTRY};
    result_miss(result, result->cause.reason == REASON_NONE ? absent : result->cause);

    while (result->search.next_location < cache->locations.count)
        if (build_look_under(build, &cache->locations.at[result->search.next_location++],
                             result->key, result))
            return true;
    return false;
}

bool build_look_again(const struct build *build, struct result *result)
{
    return build_look_under(build, build->cache->locations.at, result->key, result);
}

bool build_is_unfinished(const struct build *build, const struct result *result)
{
    const struct vendor *vendor = result->target->vendor;
    const struct product *product = &result->product;
    if (!build_makes_executable(build))
        return false;
    if (vendor->makes_kernels_slowly)
        return kernels_are_undescribed(buf_span(&product->kernels));
    return vendor->needs_machine_code && vendor->needs_machine_code(buf_span(&product->binary)) &&
           product->machine_code.size == 0 && !product->has_no_machine_code &&
           settings_on(&build->cache->settings, SETTING_MACHINE_CODE);
}
