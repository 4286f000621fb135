#include "remote/exchange.h"

#include <stdlib.h>

#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "remote/state.h"

void exchange_report(struct exchange *exchange, struct errand *errand, enum remote_outcome outcome,
                     const char *detail)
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

void exchange_run(struct exchange *exchange)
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
