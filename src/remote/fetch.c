#include "base/record.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "remote/exchange.h"
#include "remote/object.h"
#include "remote/state.h"
#include "share/share.h"

enum {
    RETRIES = 2 /* an application is waiting, and can compile instead */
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

static void proceed(struct exchange *exchange, struct errand *errand)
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
        .proceed = proceed, .retry = {.most = RETRIES}});
}
