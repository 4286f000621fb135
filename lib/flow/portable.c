#include "flow/portable.h"

#include "base/record.h"
#include "base/words.h"
#include "flow/keep.h"
#include "flow/look_up.h"
#include "flow/queue.h"
#include "key/key.h"
#include "opencl/module.h"
#include "pack/offers.h"
#include "store/kernels.h"

/* A walk through the offers that the packs have for a build. Start from a zeroed one. */
struct walk {
    size_t lists_read;
    const struct location *location;
    struct buf record;
    struct cursor cursor;
    struct error trouble; /* with the first list that could not be read */
};

static bool next_offer(struct walk *walk, const struct build *build, struct offer *offer)
{
    const struct cache *cache = build->cache;
    const size_t ids = settings_on(&cache->settings, SETTING_PORTABLE) ? build->offers.count : 0;
    while (!offer_next(&walk->cursor, offer)) {
        struct error error;
        if (ids == 0 || walk->lists_read == cache->locations.count * ids)
            return false;
        walk->location = &cache->locations.at[walk->lists_read / ids];
        const struct digest id = build->offers.at[walk->lists_read++ % ids];
        walk->cursor = (struct cursor){.rest = span_of("")};
        if (offers_read(walk->location, id, &walk->record, &error))
            walk->cursor.rest = buf_span(&walk->record);
        else if (error.fault != FAULT_ABSENT && walk->trouble.fault == FAULT_NONE)
            walk->trouble = error;
    }
    return true;
}

static struct result local_copy(const struct result *result)
{
    struct result copy = {.device = result->device, .target = result->target};
    buf_set(&copy.key_fields, buf_span(&result->key_fields));
    record_add_text(&copy.key_fields, "portable", digest_hex(result->search.portable_key).text);
    record_add_text(&copy.key_fields, "binary",
                    digest_hex(digest_of(buf_span(&result->product.binary))).text);
    copy.key = digest_of(buf_span(&copy.key_fields));
    return copy;
}

static void take_local_machine_code(const struct build *build, struct result *result)
{
    struct result copy = local_copy(result);
    if (!copy.key_fields.failed && build_look_again(build, &copy)) {
        buf_set(&result->product.machine_code, buf_span(&copy.product.machine_code));
        result->product.has_no_machine_code = copy.product.has_no_machine_code;
    }
    result_free(&copy);
}

static bool lacks_machine_code(const struct build *build, const struct result *result)
{
    return result->target->vendor->needs_machine_code && build_is_unfinished(build, result);
}

static bool take(const struct build *build, struct result *result, const struct location *location,
                 const struct offer *offer)
{
    struct result found = {.device = result->device,
                           .target = result->target,
                           .cause = cause_of(REASON_ABSENT, "%s lacks it", location->path)};
    if (!build_look_under(build, location, offer->key, &found)) {
        fail(&result->search.declined, FAULT_CORRUPT,
             "the portable entry for %s cannot be read: %.900s", offer->architecture,
             found.cause.text);
        result_free(&found);
        return false;
    }
    product_free(&result->product);
    result->product = found.product;
    result->search.portable_key = offer->key;
    result_reported(result, OUTCOME_HIT,
                    cause_of(REASON_PORTABLE, "the entry is for %s", offer->architecture));
    /* Machine code beside the binary is known to be right only for the release that made it. A
     * compiler's name may stand before its version. */
    const char *version = result->target->driver_version;
    const char *space = strchr(offer->driver, ' ');
    if (strcmp(offer->architecture, result->target->architecture) != 0 ||
        (strcmp(offer->driver, version) != 0 && !(space && strcmp(space + 1, version) == 0)))
        buf_free(&result->product.machine_code);
    result->product.has_no_machine_code = false;
    if (lacks_machine_code(build, result))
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
    mentions_add_scan(&mentions, &build->scan, buf_span(&result->key_fields));
    const bool suits = mentions_are_complete(
        &mentions, offer_compilers(offer->architecture, result->target->vendor), &cause);
    mentions_free(&mentions);
    return suits || fail(why, cause.fault, "may not suit the source, since %.900s", cause.text);
}

bool portable_find(const struct build *build, struct result *result)
{
    struct walk walk = {0};
    struct buf others = {0};
    const char *pack = NULL;
    struct offer offer;
    bool found = false;
    if (result->outcome != OUTCOME_MISS)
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
            found = take(build, result, walk.location, &offer);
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

bool portable_pass_over(const struct build *build, struct result *result, const char *why)
{
    fail(&result->search.declined, FAULT_INVALID, "the portable entry %.12s %s",
         digest_hex(result->search.portable_key).text, why);
    product_free(&result->product);
    result->product = (struct product){0};
    result_miss(result, cause_of(REASON_ABSENT, NO_SUCH_ENTRY));
    return portable_find(build, result);
}

const char *portable_fault(const struct build *build, const struct result *result,
                           cl_program program)
{
    const struct target *target = result->target;
    const struct vendor *vendor = target->vendor;
    const struct product *product = &result->product;
    struct arena arena = {0};
    size_t count = 0;
    const bool was_recompiled =
        vendor->recompiled_mark &&
        strstr(query_build_log(&arena, program, result->device), vendor->recompiled_mark);
    arena_free(&arena);
    /* With no source to fall back on, any program is better than none. */
    if (build->sourceless)
        return NULL;
    if (was_recompiled)
        return "was compiled again by the driver";
    if (opencl.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL) ==
            CL_SUCCESS &&
        count != kernels_summarize(buf_span(&product->kernels), NULL))
        return "has other kernels on this driver than its source has";
    if (!build->policy->answers_arguments && product->machine_code.size == 0 &&
        vendor->crashes_at_argument_names &&
        vendor->crashes_at_argument_names(target->driver_version, buf_span(&product->binary)))
        return "would crash this driver if the application asked for an argument's name";
    return NULL;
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

bool portable_find_module(const struct build *build, struct buf *module, struct error *why)
{
    struct walk walk = {0};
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

void portable_finish(struct build *build, const struct result *result)
{
    struct cause unused;
    if (!lacks_machine_code(build, result) || !cache_can_store(build->cache, &unused))
        return;
    struct result copy = local_copy(result);
    if (!copy.key_fields.failed && !build_look_again(build, &copy)) {
        const struct product own = copy.product;
        copy.product = result->product;
        result_miss(&copy, cause_of(REASON_PORTABLE,
                                    "it is a copy of the portable entry %s, to be finished here",
                                    digest_hex(result->search.portable_key).text));
        build_keep(build, &copy);
        queue_unfinished(build, &copy);
        copy.product = own;
    } else {
        queue_unfinished(build, &copy);
    }
    result_free(&copy);
}
