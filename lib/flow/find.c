/* Finding entries: the exact ones in the cache's locations, then the portable ones, and then those
 * of the remote.
 *
 * An exact entry is for one device model and one build of its driver. A portable entry is for an
 * architecture, such as amd:gfx1030, and exists only in packs. It is never copied into the cache
 * under the build's key, so turning the `portable` setting off, or taking the pack away, leads to a
 * build from source. */
#include "flow/stages.h"

#include "base/record.h"
#include "base/words.h"
#include "key/mentions.h"
#include "opencl/program.h"
#include "os/clock.h"
#include "pack/offers.h"
#include "store/kernels.h"
#include "store/meta.h"
#include "target/target.h"

static bool read_entry(const struct cache *cache, const struct entry *entry,
                       const struct meta *meta, struct product *product, struct error *error)
{
    struct buf logs = {0};
    bool done = entry_read(entry, SECTION_LOG, &logs, error) &&
                entry_read(entry, SECTION_KERNELS, &product->kernels, error) &&
                entry_read(entry, SECTION_BINARY, &product->binary, error) &&
                (!settings_on(&cache->settings, SETTING_MACHINE_CODE) ||
                 entry_read(entry, SECTION_MACHINE_CODE, &product->machine_code, error)) &&
                entry_check_rest(entry, error) && entry_has_binary(entry, error);
    if (done) {
        buf_set(&product->log, record_get(buf_span(&logs), "log"));
        buf_set(&product->output, record_get(buf_span(&logs), "output"));
        if (record_get(buf_span(&logs), "options").size)
            buf_set(&product->told_options, record_get(buf_span(&logs), "options"));
        buf_set(&product->local_sizes, span_of(meta->local_sizes));
        buf_set(&product->assumes, span_of(meta->assumes));
        product->compile_ns = meta->compile_ns;
        product->finish_ns = meta->finish_ns;
        product->has_no_machine_code = *meta->finish_note != '\0';
        done = !(product->log.failed || product->output.failed) || fail_memory(error);
    }
    if (!done)
        product_free(product);
    buf_free(&logs);
    return done;
}

struct found {
    struct product product;
    bool was_refused;     /* as in struct search */
    struct cause trouble; /* with an entry that is there, but is no use */
};

static bool find_in(const struct build *build, const struct location *location, struct digest key,
                    struct found *found)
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
    const bool is_distrusted = opened && !meta_is_trusted(&meta) &&
                               !(build->plan->sourceless && location_is_pack(location));
    const bool is_read =
        opened && !is_distrusted && read_entry(cache, &entry, &meta, &found->product, &error);
    if (is_read)
        found->was_refused = !*meta.remote && strcmp(meta.reason, reason_name(REASON_REFUSED)) == 0;
    else if (is_distrusted)
        because(&found->trouble, REASON_DISTRUSTED,
                "the first release of clcc made the entry, and its binary may be wrong");
    else if (error.fault != FAULT_ABSENT)
        because(&found->trouble, REASON_DAMAGED, "%s", error.text);
    if (is_read && location->path == cache->dir && entry.status.stamp.inode &&
        cache->no_writing.reason == REASON_NONE)
        entry_touch(&entry);
    entry_close(&entry);
    buf_free(&record);
    arena_free(&arena);
    return is_read;
}

static bool find_exact(const struct build *build, const struct location *location,
                       struct result *result)
{
    struct found found = {0};
    if (find_in(build, location, result->key, &found)) {
        result_hit(result, &found.product);
        result->search.was_refused = found.was_refused;
        result->search.in_memory = location->memory.data != NULL;
        return true;
    }
    /* The first trouble that a search meets remains the cause of the miss. */
    result->search.replace |= found.trouble.reason != REASON_NONE;
    if (found.trouble.reason != REASON_NONE && result->cause.reason == REASON_ABSENT)
        result->cause = found.trouble;
    return false;
}

bool build_find_again(const struct build *build, struct result *result)
{
    return find_exact(build, build->cache->locations.at, result);
}

bool build_read_local(const struct build *build, struct digest key, struct product *product)
{
    struct found found = {0};
    const bool is_read = find_in(build, build->cache->locations.at, key, &found);
    *product = found.product;
    return is_read;
}

bool build_is_unfinished(const struct build *build, const struct result *result)
{
    const struct vendor *vendor = result->target->vendor;
    const struct product *product = &result->product;
    if (!build->plan->is_executable)
        return false;
    if (vendor->binary.makes_kernels_slowly)
        return kernels_are_undescribed(buf_span(&product->kernels));
    return vendor->binary.needs_machine_code &&
           vendor->binary.needs_machine_code(buf_span(&product->binary)) &&
           product->machine_code.size == 0 && !product->has_no_machine_code &&
           settings_on(&build->cache->settings, SETTING_MACHINE_CODE);
}

/* ---- Portable entries ---- */

/* A walk through the offers that the packs have for a build. Start from a zeroed one. */
struct offer_walk {
    size_t lists_read;
    const struct location *location;
    struct buf record;
    struct cursor cursor;
    struct error trouble; /* with the first list that could not be read */
};

static bool next_offer(struct offer_walk *walk, const struct build *build, struct offer *offer)
{
    const struct cache *cache = build->cache;
    const size_t ids =
        settings_on(&cache->settings, SETTING_PORTABLE) ? build->plan->offers.count : 0;
    while (!offer_next(&walk->cursor, offer)) {
        struct error error;
        if (ids == 0 || walk->lists_read == cache->locations.count * ids)
            return false;
        walk->location = &cache->locations.at[walk->lists_read / ids];
        const struct digest id = build->plan->offers.at[walk->lists_read++ % ids];
        walk->cursor = (struct cursor){.rest = span_of("")};
        if (offers_read(walk->location, id, &walk->record, &error))
            walk->cursor.rest = buf_span(&walk->record);
        else if (error.fault != FAULT_ABSENT && walk->trouble.fault == FAULT_NONE)
            walk->trouble = error;
    }
    return true;
}

struct digest local_copy_key(const struct result *result, struct buf *fields)
{
    buf_set(fields, result->key_fields);
    record_add_text(fields, "portable", digest_hex(result->entry_key).text);
    record_add_text(fields, "binary",
                    digest_hex(digest_of(buf_span(&result->product.binary))).text);
    return digest_of(buf_span(fields));
}

static void take_local_machine_code(const struct build *build, struct result *result)
{
    struct buf fields = {0};
    struct product copy = {0};
    const struct digest key = local_copy_key(result, &fields);
    if (!fields.failed && build_read_local(build, key, &copy)) {
        buf_set(&result->product.machine_code, buf_span(&copy.machine_code));
        result->product.has_no_machine_code = copy.has_no_machine_code;
    }
    product_free(&copy);
    buf_free(&fields);
}

static bool take_portable(const struct build *build, struct result *result,
                          const struct location *location, const struct offer *offer)
{
    struct found found = {.trouble = cause_of(REASON_ABSENT, "%s lacks it", location->path)};
    if (!find_in(build, location, offer->key, &found))
        return fail(&result->search.declined, FAULT_CORRUPT,
                    "the portable entry for %s cannot be read: %.900s", offer->architecture,
                    found.trouble.text);
    result_hit(result, &found.product);
    result_adopt(result, offer->key, OUTCOME_HIT,
                 cause_of(REASON_PORTABLE, "the entry is for %s", offer->architecture));
    /* Machine code beside the binary is known to be right only for the release that made it. A
     * compiler's name may stand before its version. */
    const char *version = result->target->driver_version;
    const char *space = strchr(offer->driver, ' ');
    if (strcmp(offer->architecture, result->target->architecture) != 0 ||
        (strcmp(offer->driver, version) != 0 && !(space && strcmp(space + 1, version) == 0)))
        buf_free(&result->product.machine_code);
    result->product.has_no_machine_code = false;
    if (build->plan->vendor->binary.needs_machine_code && build_is_unfinished(build, result))
        take_local_machine_code(build, result);
    return true;
}

static void explain_miss(struct result *result, const struct buf *others, const char *pack)
{
    const char *own = result->target->architecture;
    struct error *declined = &result->search.declined;
    if (declined->fault == FAULT_NONE && others->size)
        fail(declined, FAULT_ABSENT, "%s has portable entries for %.600s, but this device %s%s",
             pack, buf_text(others), *own ? "is " : "has no architecture that clcc knows", own);
    if (declined->fault != FAULT_NONE && result->cause.reason == REASON_ABSENT)
        because(&result->cause, REASON_ABSENT, NO_SUCH_ENTRY ", and %.990s", declined->text);
}

/* Earlier releases made portable entries of sources whose branches they could not account for. */
static bool suits_source(const struct build *build, const struct result *result,
                         const struct offer *offer, struct error *why)
{
    struct mentions mentions = {0};
    struct error cause;
    if (offer->is_checked)
        return true;
    mentions_add_scan(&mentions, &build->plan->scan, result->key_fields);
    const bool suits = mentions_are_complete(
        &mentions, offer_compilers(offer->architecture, result->target->vendor), &cause);
    mentions_free(&mentions);
    return suits || fail(why, cause.fault, "may not suit the source, since %.900s", cause.text);
}

/* For a miss, finds the next portable entry that suits the device, and makes the result a hit.
 * Otherwise the miss's cause gets to say why those that exist do not serve. */
static bool find_portable(const struct build *build, struct result *result)
{
    struct offer_walk walk = {0};
    struct buf others = {0};
    const char *pack = NULL;
    struct offer offer;
    bool found = false;
    if (result->outcome != OUTCOME_MISS || !build->takes_portable)
        return result->outcome == OUTCOME_HIT;
    for (size_t seen = 0; !found && next_offer(&walk, build, &offer);) {
        struct error why;
        if (!offer_is_for(&offer, result->target)) {
            pack = pack ? pack : walk.location->path;
            words_add(&others, span_of(offer.architecture));
        } else if (++seen <= result->search.offers_tried) {
            continue;
        } else if (offer_agrees(&offer, result->device, result->target, &why) &&
                   suits_source(build, result, &offer, &why)) {
            result->search.offers_tried = seen;
            found = take_portable(build, result, walk.location, &offer);
        } else if (result->search.declined.fault == FAULT_NONE) {
            fail(&result->search.declined, why.fault, "the portable entry for %s in %.500s %.400s",
                 offer.architecture, walk.location->path, why.text);
        }
    }
    if (result->search.declined.fault == FAULT_NONE)
        result->search.declined = walk.trouble;
    buf_replace(&others, " ", ", ");
    if (!found)
        explain_miss(result, &others, pack);
    buf_free(&others);
    buf_free(&walk.record);
    return found;
}

bool find_other_portable(const struct build *build, struct result *result, const char *why)
{
    fail(&result->search.declined, FAULT_INVALID, "the portable entry %.12s %s",
         digest_hex(result->entry_key).text, why);
    product_free(&result->product);
    result->product = (struct product){0};
    result_miss(result, cause_of(REASON_ABSENT, NO_SUCH_ENTRY));
    return find_portable(build, result);
}

static bool module_suits_all(const struct build *build, const struct offer *offer,
                             struct error *why)
{
    struct error cause;
    VEC_EACH(each, &build->results) {
        const struct result *result = *each;
        if (!device_takes_spirv(result->device))
            return fail(why, FAULT_INVALID, "%s takes no SPIR-V", result->target->device_name);
        if (!offer_agrees(offer, result->device, result->target, &cause))
            return fail(why, cause.fault, "its SPIR-V %.900s", cause.text);
    }
    return true;
}

bool build_find_module(const struct build *build, struct buf *module, struct error *why)
{
    struct offer_walk walk = {0};
    struct offer offer;
    bool found = false;
    while (!found && next_offer(&walk, build, &offer)) {
        struct entry entry = {0};
        found = strcmp(offer.architecture, ARCHITECTURE_SPIRV) == 0 &&
                module_suits_all(build, &offer, why) &&
                location_find_packed(walk.location, offer.key, PACK_PORTABLE, &entry, why) &&
                entry_read(&entry, SECTION_BINARY, module, why);
        entry_close(&entry);
    }
    buf_free(&walk.record);
    return found;
}

/* ---- The whole search ---- */

bool find_further(const struct build *build, struct result *result)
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
        if (find_exact(build, &cache->locations.at[result->search.next_location++], result))
            return true;
    return find_portable(build, result);
}

static void wait_for_lock(struct build *build, struct digest key, struct compile_lock *lock)
{
    const uint64_t start_ns = clock_ns();
    compile_lock_take(lock, build->cache->dir, key, build_patience(build));
    build->waited_ns += clock_ns() - start_ns;
}

/* If several processes miss the same entry together, one of them asks and the others wait. They
 * take the lock of a key that differs in one bit. The key's own lock will not do, because another
 * process may hold it for as long as a slow binary takes. */
static void find_at_remote(struct build *build)
{
    const struct cache *cache = build->cache;
    struct compile_lock lock = {0};
    struct cause unused;
    const struct result *first = NULL;
    VEC_EACH(result, &build->results)
        if (!first && fetch_is_due(cache, *result))
            first = *result;
    if (!first)
        return;

    const uint64_t start_ns = clock_ns();
    if (build_patience(build) && fetch_may_ask(cache, &unused)) {
        struct digest key = first->key;
        key.bytes[1] ^= 1;
        wait_for_lock(build, key, &lock);
        VEC_EACH(result, &build->results)
            if (fetch_is_due(cache, *result))
                build_find_again(build, *result);
    }
    fetch_results(cache, build->results.at, build->results.count);
    compile_lock_release(&lock);
    VEC_EACH(result, &build->results)
        if ((*result)->search.fetched && (*result)->outcome == OUTCOME_MISS)
            build_find_again(build, *result);
    build->load_ns += clock_ns() - start_ns;
}

bool build_find(struct build *build, unsigned scope)
{
    bool found = true;
    build->takes_portable = scope & FIND_PORTABLE;
    VEC_EACH(result, &build->results) {
        (*result)->search.next_location = (*result)->search.offers_tried = 0;
        find_further(build, *result);
    }
    if (scope & FIND_REMOTE)
        find_at_remote(build);
    VEC_EACH(result, &build->results)
        found &= (*result)->outcome == OUTCOME_HIT;
    return found;
}

void build_recall_search(struct build *build, struct cause cause, bool replace, bool was_asked_for)
{
    VEC_EACH(result, &build->results) {
        if ((*result)->outcome == OUTCOME_MISS && cause.reason != REASON_NONE)
            result_miss(*result, cause);
        (*result)->search.replace = replace;
        (*result)->search.was_asked_for = was_asked_for;
    }
}

bool build_may_wait(const struct build *build, const struct result *result)
{
    struct cause unused;
    /* After a refusal, a second look might only find the same binary again. */
    return result->outcome == OUTCOME_MISS && result->cause.reason != REASON_REFUSED &&
           build_patience(build) > 0 && cache_can_store(build->cache, &unused);
}

bool build_wait(struct build *build, struct result *result, struct compile_lock *lock)
{
    wait_for_lock(build, result->key, lock);
    return build_find_again(build, result);
}
