#include "share.h"

#include "base/record.h"
#include "base/words.h"
#include "driver/kernels.h"
#include "tool.h"

enum {
    /* Shorter text turns up in a binary by chance, or as a name. */
    TELLING_SIZE = 24
};

uint64_t entry_finish(const struct entry_content *entry)
{
    uint64_t finish = entry->section[SECTION_CUBIN].size > 0;
    finish += !kernels_are_undescribed(entry->section[SECTION_KERNELS]);
    struct cursor cursor = {.rest = entry->section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const size_t variants = words_count(record_get(kernel, "variants"));
        finish += variants ? variants : 2 * words_count(record_get(kernel, "local-sizes"));
    }
    return finish;
}

uint64_t entry_worth(const struct entry_content *entry)
{
    return 2 * entry_finish(entry) + (entry->section[SECTION_SOURCE].size > 0);
}

static bool holds_text(const struct entry_content *entry, struct span text)
{
    const struct span binary = entry->section[SECTION_BINARY];
    text = span_trim(text);
    return text.size >= TELLING_SIZE && memmem(binary.data, binary.size, text.data, text.size);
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

static bool is_present(const struct entry_content *entry)
{
    struct sections sections = {0};
    const bool found =
        shelf_read_entry(&(struct shelf){.path = tool_cache_dir()}, entry->key, &sections);
    const struct entry_content local = sections_content(&sections, entry->key);
    const bool as_good = found && entry_worth(&local) >= entry_worth(entry);
    sections_free(&sections);
    return as_good;
}

bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error)
{
    struct entry_content kept = *entry;
    if (!settings_on(&tool_cache()->settings, SETTING_KEEP_SOURCE))
        drop_source(&kept);
    *was_present = is_present(&kept);
    return *was_present || cache_put(tool_cache(), &kept, ITEM_ENTRY, PUBLISH_REPLACE, error);
}
