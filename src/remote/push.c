/* Each entry is first read from the remote, since only the whole of it shows whether it is sound,
 * signed and as finished. */
#include "base/record.h"
#include "catalog/catalog.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "remote/exchange.h"
#include "remote/object.h"
#include "remote/state.h"
#include "share/share.h"

enum {
    DEADLINES = 10, /* nobody is waiting */
    CONDITIONAL_TRIES = 2,
    RETRIES = 7,
};

static bool check(const struct site *site, struct error *error)
{
    return !site->keys.trusted.count || site->keys.can_sign ||
           fail(error, FAULT_INVALID,
                "trusted keys are set and no signing key is, so readers would refuse what is "
                "pushed: set CLCC_SIGNING_KEY");
}

/* REMOTE_MOVED where the local one is to take its place. */
static enum remote_outcome compare(const struct exchange *exchange, struct transfer *transfer,
                                   const struct entry_content *local, struct error *why)
{
    if (transfer->answer == ANSWER_ABSENT || exchange->task->force)
        return REMOTE_MOVED;
    struct object object = {0};
    const bool sound = transfer->answer == ANSWER_DONE &&
                       object_read(&exchange->site, transfer->key, buf_span(&transfer->body),
                                   &object, &transfer->error);
    const struct entry_content there = sections_content(&object.sections, transfer->key);
    const bool as_good = sound && entry_finish(&there) >= entry_finish(local);
    sections_free(&object.sections);
    if (as_good)
        return REMOTE_PRESENT;
    if (!sound &&
        (transfer->error.fault == FAULT_TOO_NEW || transfer->error.fault == FAULT_TOO_LARGE))
        fail(why, FAULT_INVALID, "the remote's cannot be compared: %.900s", transfer->error.text);
    else if (sound && object.is_signed && !exchange->site.keys.can_sign)
        fail(why, FAULT_INVALID,
             "the remote's is older or less finished, but signed, and this one would not be");
    else
        return REMOTE_MOVED;
    return REMOTE_REFUSED;
}

/* Else whoever can write to the remote could have their code signed, by way of this cache. */
static bool can_vouch_for(const struct site *site, const struct entry_content *entry,
                          struct error *why)
{
    const struct span meta = entry->section[SECTION_META];
    return !site->keys.can_sign || !*record_text(meta, "remote") ||
           keyring_trusts(&site->keys, record_text(meta, "signer")) ||
           fail(why, FAULT_INVALID,
                "it was fetched from %s without a trusted signature, so it is not signed now: "
                "build it anew with 'clcc build --force', or after 'clcc clear'",
                record_text(meta, "remote"));
}

/* Writes the upload, if there is to be one. */
static enum remote_outcome prepare(const struct exchange *exchange, struct transfer *transfer,
                                   struct error *why)
{
    const struct site *site = &exchange->site;
    const bool strip = exchange->task->strip_source ||
                       settings_on(&tool_cache_quietly()->settings, SETTING_REMOTE_STRIP);
    struct sections sections = {0};
    enum remote_outcome outcome = REMOTE_REFUSED;
    const bool found = catalog_read_entry(transfer->key, &sections) ||
                       fail(why, FAULT_CORRUPT, "it is damaged or gone (see 'clcc verify')");
    struct entry_content local = sections_content(&sections, transfer->key);
    if (found)
        outcome = compare(exchange, transfer, &local, why);
    if (outcome == REMOTE_MOVED &&
        !(can_vouch_for(site, &local, why) && (!strip || entry_strip(&local, why))))
        outcome = REMOTE_REFUSED;
    if (outcome == REMOTE_MOVED) {
        entry_take_out_private(&local);
        outcome = object_write(site, &local, &transfer->upload, why) ? outcome : REMOTE_REFUSED;
    }
    sections_free(&sections);
    return outcome;
}

/* So that of two pushers the less finished cannot come last. A server that knows no conditions
 * ignores them, or gets the last try without one. */
static const char *condition_for(const struct errand *errand)
{
    const struct transfer *transfer = &errand->transfer;
    if (errand->tries >= CONDITIONAL_TRIES)
        return NULL;
    if (transfer->answer == ANSWER_ABSENT)
        return "If-None-Match: *";
    return *transfer->etag ? tool_printf("If-Match: %s", transfer->etag) : NULL;
}

static void proceed(struct exchange *exchange, struct errand *errand)
{
    struct transfer *transfer = &errand->transfer;
    if (transfer->answer == ANSWER_CONDITION) {
        buf_free(&transfer->upload);
        transfer->condition = NULL;
        errand->tries++;
        client_start(&exchange->client, transfer);
        return;
    }
    struct error why = {0};
    const bool was_put = transfer->upload.size > 0;
    const enum remote_outcome outcome = was_put ? REMOTE_MOVED : prepare(exchange, transfer, &why);
    if (outcome == REMOTE_MOVED && !was_put && !exchange->task->dry_run) {
        transfer->condition = condition_for(errand);
        client_start(&exchange->client, transfer);
        return;
    }
    if (outcome == REMOTE_REFUSED)
        remote_note_trouble(tool_cache_quietly(), false,
                            tool_printf("the entry %.12s was not pushed: %s",
                                        digest_hex(transfer->key).text, why.text));
    exchange_report(exchange, errand, outcome, why.text);
}

void remote_push(const struct remote_batch *task)
{
    const uint64_t timeout_ns = tool_cache_quietly()->settings.value[SETTING_REMOTE_TIMEOUT].number;
    exchange_run(&(struct exchange){
        task, timeout_ns < UINT64_MAX / DEADLINES ? timeout_ns * DEADLINES : timeout_ns, check,
        .proceed = proceed, .retry = {.most = RETRIES, .renews_deadline = true}});
}
