#include "pack/program_index.h"

#include "base/record.h"
#include "base/words.h"
#include "key/key.h"

void program_index_note_trouble(struct program_index *index, const struct error *error)
{
    if (error->fault != FAULT_ABSENT && index->trouble.fault == FAULT_NONE)
        index->trouble = *error;
}

void program_index_read(struct program_index *index, const struct cache *cache)
{
    struct buf record = {0};
    VEC_EACH(location, &cache->locations) {
        struct entry entry;
        struct error error;
        if (!location_is_pack(location))
            continue;
        if (!location_find_packed(location, pack_name_id(index->name), PACK_PROGRAM, &entry,
                                  &error) ||
            !entry_read(&entry, SECTION_PROGRAM, &record, &error))
            program_index_note_trouble(index, &error);
        else if (index->listings.count == 0 ||
                 span_equal(record_get(buf_span(&record), "source"),
                            record_get(index->listings.at->record, "source"))) {
            const char *copy = arena_copy(index->arena, buf_span(&record));
            if (!index->arena->failed)
                VEC_PUSH(index->arena, &index->listings,
                         (struct listing){location, {copy, record.size}});
        }
        entry_close(&entry);
    }
    buf_free(&record);
}

static struct span form_in(const struct program_index *index, const struct listing *listing)
{
    struct cursor cursor = {.rest = listing->record};
    for (struct span form; record_next_named(&cursor, "form", &form);)
        if (span_is(record_get(form, "options"), index->options))
            return form;
    return span_of("");
}

/* Gives the listing's form, unless an earlier listing has another program under these options. */
static struct span same_form_in(const struct program_index *index, const struct listing *listing)
{
    const struct span form = form_in(index, listing);
    const struct listing *first = index->listings.at;
    while (first < listing && form_in(index, first).size == 0)
        first++;
    const struct span other = form_in(index, first);
    return span_equal(record_get(form, "content"), record_get(other, "content")) &&
                   layouts_agree(record_text(form, "layout"), record_text(other, "layout"))
               ? form
               : span_of("");
}

bool program_index_key(const struct program_index *index, struct digest target,
                       uint64_t variable_size, struct digest *key)
{
    VEC_EACH(listing, &index->listings) {
        struct cursor cursor = {.rest = same_form_in(index, listing)};
        for (struct span built; record_next_named(&cursor, "build", &built);)
            if (span_is(record_get(built, "target"), digest_hex(target).text) &&
                span_is(record_get(built, "driver-options"), index->driver_options) &&
                (record_get(built, KEY_VARIABLE_SIZE).size == 0 ||
                 record_number(built, KEY_VARIABLE_SIZE) == variable_size))
                return digest_parse(record_get(built, "key"), key);
    }
    return false;
}

const char *program_index_offers(const struct program_index *index)
{
    struct buf ids = {0};
    VEC_EACH(listing, &index->listings)
        if (!*index->driver_options)
            words_add(&ids, record_get(same_form_in(index, listing), "offers"));
    const char *copy = arena_copy(index->arena, buf_span(&ids));
    buf_free(&ids);
    return copy;
}

const struct listing *program_index_bundle(const struct program_index *index, struct digest *id)
{
    VEC_EACH(listing, &index->listings)
        if (digest_parse(record_get(form_in(index, listing), "bundle"), id))
            return listing;
    const struct listing *found = NULL;
    struct span only = span_of("");
    VEC_EACH(listing, &index->listings) {
        struct cursor cursor = {.rest = listing->record};
        for (struct span form; record_next_named(&cursor, "form", &form);) {
            const struct span bundle = record_get(form, "bundle");
            if (bundle.size && only.size && !span_equal(bundle, only))
                return NULL;
            if (!found && digest_parse(bundle, id)) {
                found = listing;
                only = bundle;
            }
        }
    }
    return found;
}

void program_index_explain(const struct program_index *index, const struct target *target,
                           struct error *error)
{
    struct buf has = {0};
    const char *why = "";
    VEC_EACH(listing, &index->listings) {
        struct cursor forms = {.rest = listing->record};
        for (struct span form; record_next_named(&forms, "form", &form);) {
            const char *options = record_text(form, "options");
            why = *why ? why : record_text(form, "no-source");
            struct cursor builds = {.rest = form};
            for (struct span built; record_next_named(&builds, "build", &built);)
                buf_printf(&has, "%s%s (driver %s, target %.12s%s%s)", has.size ? ", " : "",
                           record_text(built, "device"), record_text(built, "driver"),
                           record_text(built, "target"), *options ? ", options " : "", options);
            if (*record_text(form, "offers"))
                buf_printf(&has, "%sportable entries%s%s", has.size ? ", " : "",
                           *options ? " for the options " : "", options);
        }
    }
    fail(error, FAULT_ABSENT,
         "%s has no binary of %s for %s (driver %s, target %.12s%s%s), and no source to build: %s. "
         "It has %s",
         index->listings.at->location->path, index->name, target->device_name,
         target->driver_version, digest_hex(target->digest).text,
         *index->options ? ", options " : "", index->options,
         *why ? why : "its headers differ with the options",
         has.size ? buf_text(&has) : "no binaries");
    buf_free(&has);
}

const char *program_index_link_options(const struct program_index *index)
{
    const char *found = NULL;
    struct span options;
    VEC_EACH(listing, &index->listings)
        if (record_next_named(&(struct cursor){.rest = form_in(index, listing)}, "link-options",
                              &options))
            found = options.data;
    return found;
}
