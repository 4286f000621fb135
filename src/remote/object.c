#include "remote/object.h"

#include "base/record.h"
#include "cli/print.h"
#include "store/meta.h"
#include "target/target.h"

#define NAME "it"

static bool fits(const struct site *site, uint64_t size, struct error *error)
{
    return size <= site->max_size ||
           fail(error, FAULT_TOO_LARGE, "it takes %s, and remote_max_size is %s", format_size(size),
                format_size(site->max_size));
}

bool object_bound(const struct site *site, struct digest key, struct span start, uint64_t *most,
                  struct error *error)
{
    uint64_t size = 0;
    const bool sound = entry_stated_size(start, NAME, key, &size, error) && fits(site, size, error);
    *most = size + SIGNATURE_SIZE;
    return sound;
}

/* The header's key is only a label. These are what it was made from. */
static bool is_what_it_says(const struct entry_content *entry, struct error *error)
{
    const struct digest_text target =
        digest_hex(target_record_digest(entry->section[SECTION_TARGET]));
    struct meta meta;
    if (!meta_decode(entry->section[SECTION_META], &meta) || meta.error)
        return fail(error, FAULT_CORRUPT, "it describes no successful build");
    if (!digest_equal(digest_of(entry->section[SECTION_KEY]), entry->key))
        return fail(error, FAULT_CORRUPT, "it was built for another key");
    return (span_is(record_get(entry->section[SECTION_KEY], "target"), target.text) &&
            strcmp(meta.target, target.text) == 0) ||
           fail(error, FAULT_CORRUPT, "it was built for another target");
}

static bool read_sections(const struct site *site, const struct entry *entry,
                          struct sections *sections, struct error *error)
{
    uint64_t inflated = 0;
    for (enum section i = 0; i < SECTION_COUNT; i++)
        inflated += entry->section[i].size;
    return fits(site, inflated, error) && entry_has_binary(entry, error) &&
           entry_read_all(entry, sections, error);
}

bool object_read(const struct site *site, struct digest key, struct span bytes,
                 struct object *object, struct error *error)
{
    uint64_t most = 0;
    if (!object_bound(site, key, bytes, &most, error))
        return false;
    const uint64_t size = most - SIGNATURE_SIZE;
    if (size > bytes.size)
        return fail(error, FAULT_CORRUPT, "it is shorter than its header says");
    object->is_signed = size < bytes.size;
    object->signer = keyring_verify(&site->keys, (struct span){bytes.data, (size_t)size},
                                    span_after(bytes, (size_t)size), error);
    struct entry entry = {0};
    const bool done =
        object->signer &&
        entry_open_within(&entry, NAME, (struct region){-1, bytes.data, 0, size}, key, error) &&
        read_sections(site, &entry, &object->sections, error);
    entry_close(&entry);
    const struct entry_content content = sections_content(&object->sections, key);
    return done && is_what_it_says(&content, error);
}

bool object_write(const struct site *site, const struct entry_content *entry, struct buf *bytes,
                  struct error *error)
{
    uint64_t size = 0;
    for (enum section i = 0; i < SECTION_COUNT; i++)
        size += entry->section[i].size;
    if (!fits(site, size, error) || !is_what_it_says(entry, error) ||
        !entry_encode(entry, COMPRESS_TIGHTLY, bytes, error) || !fits(site, bytes->size, error))
        return false;
    if (site->keys.can_sign)
        keyring_sign(&site->keys, bytes);
    return !bytes->failed || fail_memory(error);
}
