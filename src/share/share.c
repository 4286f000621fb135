#include "share/share.h"

#include "backend/registry.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "jobs/queue.h"
#include "os/search.h"
#include "share/readable.h"
#include "store/kernels.h"
#include "vendor/registry.h"

enum {
    /* A shorter text may turn up in a binary by chance, or as a name. */
    TELLING_SIZE = 24
};

static uint64_t revision_of(const struct entry_content *entry)
{
    return record_number(entry->section[SECTION_META], "revision");
}

uint64_t entry_finish(const struct entry_content *entry)
{
    uint64_t finish = entry->section[SECTION_MACHINE_CODE].size > 0;
    finish += !kernels_are_undescribed(entry->section[SECTION_KERNELS]);
    struct cursor cursor = {.rest = entry->section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const size_t variants = words_count(record_get(kernel, "variants"));
        finish += variants ? variants : 2 * words_count(record_get(kernel, "local-sizes"));
    }
    return revision_of(entry) << 32 | finish;
}

uint64_t entry_worth(const struct entry_content *entry)
{
    return 2 * entry_finish(entry) + (entry->section[SECTION_SOURCE].size > 0);
}

void entry_take_out_private(struct entry_content *entry)
{
    const struct vendor *vendor = vendor_named(record_text(entry->section[SECTION_META], "vendor"));
    const struct program_text text = program_text_of(entry, "");
    struct buf record = {0};
    target_record_to_store(&record, entry->section[SECTION_TARGET], vendor);
    entry->section[SECTION_TARGET] = tool_keep(&record);
    entry->section[SECTION_HEADERS] = readable_text(&text, vendor).headers;
}

static bool holds_text(const struct entry_content *entry, struct span text)
{
    const struct span binary = entry->section[SECTION_BINARY];
    text = span_trim(text);
    return text.size >= TELLING_SIZE && search_bytes(binary, text);
}

static void drop_source(struct entry_content *entry)
{
    entry->section[SECTION_SOURCE] = entry->section[SECTION_HEADERS] =
        entry->section[SECTION_RECIPE] = span_of("");
}

bool entry_strip(struct entry_content *entry, struct error *error)
{
    bool found = holds_text(entry, entry->section[SECTION_SOURCE]);
    struct cursor cursor = {.rest = entry->section[SECTION_HEADERS]};
    for (struct field header; !found && record_next(&cursor, &header);)
        found = holds_text(entry, header.value);
    const struct span meta = entry->section[SECTION_META];
    if (found)
        return fail(
            error, FAULT_INVALID,
            "the source of %s cannot be stripped: the driver of %s has put it into the binary",
            *record_text(meta, "name") ? record_text(meta, "name") : digest_hex(entry->key).text,
            record_text(meta, "device"));
    drop_source(entry);
    entry->section[SECTION_LOG] = span_of("");
    return true;
}

/* The better of the two is kept, with the variants of both. */
bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error)
{
    struct entry_content kept = *entry;
    if (!settings_on(&tool_cache()->settings, SETTING_KEEP_SOURCE))
        drop_source(&kept);
    struct sections sections = {0};
    const int lock = jobs_lock_entry(tool_cache_dir(), kept.key);
    const bool found =
        location_read_entry(&(struct location){.path = tool_cache_dir()}, kept.key, &sections);
    struct entry_content local = sections_content(&sections, kept.key);
    const bool local_wins = found && entry_worth(&local) >= entry_worth(&kept);
    struct entry_content *better = local_wins ? &local : &kept;
    /* Code from an entry that may be distrusted must not get into one that is not. */
    const bool are_peers = found && revision_of(&local) == revision_of(&kept);
    const struct backend *backend = backend_for(record_text(kept.section[SECTION_META], "vendor"));
    const bool has_grown =
        are_peers && backend->merge && backend->merge(better, local_wins ? &kept : &local);
    *was_present = local_wins && !has_grown;
    const bool done =
        *was_present || cache_put(tool_cache(), better, ITEM_ENTRY, PUBLISH_REPLACE, error);
    file_close(lock);
    sections_free(&sections);
    return done;
}
