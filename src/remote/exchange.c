/* Fetching and pushing, as remote.h offers them. The keys go through the client a few at a time. */
#include <stdlib.h>

#include "base/record.h"
#include "catalog/catalog.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "remote/client.h"
#include "remote/object.h"
#include "remote/remote.h"
#include "remote/state.h"
#include "share/share.h"

/* ---- The exchange ---- */

/* One key on its way. */
struct errand {
    struct transfer transfer; /* first, so that it leads back here */
    unsigned tries;
};

struct exchange {
    const struct remote_batch *task;
    uint64_t deadline_ns;
    /* Whether the settings will do for this. May be NULL. */
    bool (*check)(const struct site *site, struct error *error);
    /* For every answer but an error or a remote that is down. It ends in exchange_report, or starts
     * the transfer anew. */
    void (*proceed)(struct exchange *exchange, struct errand *errand);
    struct retry_policy retry;

    struct site site;
    struct client client;
};

/* Frees the errand. */
static void exchange_report(struct exchange *exchange, struct errand *errand,
                            enum remote_outcome outcome, const char *detail)
{
    struct transfer *transfer = &errand->transfer;
    const size_t size = transfer->upload.size ? transfer->upload.size : transfer->body.size;
    exchange->task->report(
        &(struct remote_report){transfer->key, outcome, detail, outcome == REMOTE_MOVED ? size : 0},
        exchange->task->data);
    transfer_free(transfer);
    free(errand);
}

static void start(struct exchange *exchange, struct digest key)
{
    struct errand *errand = calloc(1, sizeof *errand);
    if (!errand)
        die(EXIT_ENVIRONMENT, "out of memory");
    errand->transfer.key = key;
    client_start(&exchange->client, &errand->transfer);
}

/* Gives the first that failed, or NULL. `next` counts the keys that were started. */
static struct transfer *run_errands(struct exchange *exchange, size_t *next)
{
    const struct remote_batch *task = exchange->task;
    for (bool answered = false;; answered = true) {
        while (*next < task->count && client_has_room(&exchange->client))
            start(exchange, task->keys[(*next)++]);
        struct transfer *transfer = client_wait(&exchange->client);
        if (!transfer || transfer->answer == ANSWER_DOWN || transfer->answer == ANSWER_ERROR)
            return transfer;
        if (!answered)
            remote_note_answer(tool_cache_quietly());
        if (task->pulse && transfer->body.size && transfer->answer == ANSWER_DONE)
            task->pulse(true);
        exchange->proceed(exchange, (struct errand *)transfer);
    }
}

/* Starts with a GET for each key. The caller has filled in the first part of a zeroed one. */
static void exchange_run(struct exchange *exchange)
{
    const struct remote_batch *task = exchange->task;
    const struct cache *cache = tool_cache_quietly();
    struct error error = {0};
    struct transfer *failed = NULL;
    size_t next = 0;
    exchange->client = (struct client){&exchange->site, exchange->deadline_ns, exchange->retry,
                                       .pulse = task->pulse};
    if (site_open(&exchange->site, &cache->settings, &error) &&
        (!exchange->check || exchange->check(&exchange->site, &error)))
        failed = run_errands(exchange, &next);
    if (failed)
        error = failed->error;

    /* One that only takes no uploads can still be read. */
    if (error.fault != FAULT_NONE)
        remote_note_trouble(cache, failed && failed->answer == ANSWER_DOWN && !failed->upload.size,
                            error.text);
    for (; failed; failed = client_abandon(&exchange->client))
        exchange_report(exchange, (struct errand *)failed, REMOTE_FAILED, error.text);
    for (; next < task->count; next++)
        task->report(&(struct remote_report){task->keys[next], REMOTE_FAILED, error.text, 0},
                     task->data);
    if (!task->stay_connected)
        client_disconnect();
}

/* ---- Fetching ---- */

enum {
    FETCH_RETRIES = 2 /* an application is waiting, and can compile instead */
};

/* Whatever the entry itself says about that is dropped. */
static void note_origin(const struct site *site, struct object *object)
{
    struct buf *meta = &object->sections.at[SECTION_META];
    struct buf noted = {0};
    struct cursor cursor = {.rest = buf_span(meta)};
    for (struct field field; record_next(&cursor, &field);) {
        const char *name = arena_copy(&tool.arena, field.name);
        if (strcmp(name, "remote") != 0 && strcmp(name, "signer") != 0)
            record_add(&noted, name, field.value);
    }
    record_add_text(&noted, "remote", site->shown);
    record_add_text(&noted, "signer", object->signer);
    need_memory(!noted.failed);
    buf_free(meta);
    *meta = noted;
}

static bool keep(const struct site *site, struct digest key, struct object *object,
                 struct error *error)
{
    bool was_present = false;
    note_origin(site, object);
    const struct entry_content content = sections_content(&object->sections, key);
    return entry_adopt(&content, &was_present, error);
}

static void proceed_to_fetch(struct exchange *exchange, struct errand *errand)
{
    const struct site *site = &exchange->site;
    struct transfer *transfer = &errand->transfer;
    struct object object = {0};
    const char *trouble = NULL;
    if (transfer->answer == ANSWER_ABSENT) {
        exchange_report(exchange, errand, REMOTE_ABSENT, "");
        return;
    }
    if (transfer->answer != ANSWER_DONE ||
        !object_read(site, transfer->key, buf_span(&transfer->body), &object, &transfer->error))
        trouble = "was refused";
    else if (!exchange->task->dry_run && !keep(site, transfer->key, &object, &transfer->error))
        trouble = "cannot be kept";
    sections_free(&object.sections);
    if (trouble) {
        trouble = tool_printf("the entry %.12s from %s %s: %s", digest_hex(transfer->key).text,
                              site->shown, trouble, transfer->error.text);
        remote_note_trouble(tool_cache_quietly(), false, trouble);
    }
    exchange_report(exchange, errand, trouble ? REMOTE_REFUSED : REMOTE_MOVED,
                    trouble ? trouble : "");
}

void remote_fetch(const struct remote_batch *task)
{
    exchange_run(&(struct exchange){
        task, tool_cache_quietly()->settings.value[SETTING_REMOTE_TIMEOUT].number,
        .proceed = proceed_to_fetch, .retry = {.most = FETCH_RETRIES}});
}

/* ---- Pushing ----
 *
 * Each entry is first read from the remote, since only the whole of it shows whether it is sound,
 * signed and as finished. */

enum {
    DEADLINES = 10, /* nobody is waiting */
    CONDITIONAL_TRIES = 2,
    PUSH_RETRIES = 7,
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

static void proceed_to_push(struct exchange *exchange, struct errand *errand)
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
        .proceed = proceed_to_push, .retry = {.most = PUSH_RETRIES, .renews_deadline = true}});
}
