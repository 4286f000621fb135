#include "remote/client.h"

#include <sodium.h>

#include "cli/print.h"
#include "cli/tool.h"
#include "os/clock.h"

enum {
    LEAST_BYTES_PER_MS = 100,
    MOST_DEADLINES = 30,
    POLL_MS = 20,
    FIRST_WAIT_MS = 50,
};

static CURLM *multi;

static void send_request(const struct client *client, struct transfer *transfer)
{
    if (!multi)
        multi = libcurl.multi_init();
    transfer_open(transfer, client->site);
    need_memory(multi && libcurl.multi_add_handle(multi, transfer->handle) == CURLM_OK);
}

static void close_request(struct transfer *transfer)
{
    if (transfer->handle)
        libcurl.multi_remove_handle(multi, transfer->handle);
    transfer_close(transfer);
}

void client_start(struct client *client, struct transfer *transfer)
{
    struct slot *slot = client->slots;
    while (slot->transfer)
        slot++;
    send_request(client, transfer);
    *slot = (struct slot){transfer, client->now_ns, client->now_ns, .total_before = client->total};
    client->running++;
}

static struct transfer *release(struct client *client, struct slot *slot)
{
    struct transfer *transfer = slot->transfer;
    close_request(transfer);
    slot->transfer = NULL;
    client->running--;
    return transfer;
}

/* False if the answer is final. */
static bool put_off(const struct client *client, struct slot *slot)
{
    struct transfer *transfer = slot->transfer;
    if (!transfer->is_busy || slot->retries == client->retry.most)
        return false;
    const uint32_t least_ms = (uint32_t)FIRST_WAIT_MS << slot->retries;
    const uint64_t wait_ns = transfer->retry_after_ns +
                             (uint64_t)(least_ms + randombytes_uniform(least_ms / 2)) * NS_PER_MS;
    const uint64_t spent_ns = client->retry.renews_deadline ? 0 : client->now_ns - slot->started_ns;
    if (spent_ns + wait_ns >= client->deadline_ns)
        return false;
    close_request(transfer);
    slot->retries++;
    slot->resume_ns = client->now_ns + wait_ns;
    return true;
}

static void resume_those_due(struct client *client)
{
    for (struct slot *slot = client->slots; slot < client->slots + CLIENT_SLOTS; slot++) {
        if (!slot->transfer || !slot->resume_ns || client->now_ns < slot->resume_ns)
            continue;
        send_request(client, slot->transfer);
        slot->resume_ns = slot->counted = 0;
        if (client->retry.renews_deadline) {
            slot->started_ns = slot->stirred_ns = client->now_ns;
            slot->total_before = client->total;
        }
    }
}

static void count_progress(struct client *client)
{
    for (struct slot *slot = client->slots; slot < client->slots + CLIENT_SLOTS; slot++) {
        if (!slot->transfer || slot->transfer->moved <= slot->counted)
            continue;
        client->total += slot->transfer->moved - slot->counted;
        slot->counted = slot->transfer->moved;
        slot->stirred_ns = client->now_ns;
    }
}

static bool is_late(const struct client *client, const struct slot *slot)
{
    struct transfer *transfer = slot->transfer;
    const uint64_t spent_ns = client->now_ns - slot->started_ns;
    const uint64_t earned_ns =
        (client->total - slot->total_before) / LEAST_BYTES_PER_MS * NS_PER_MS;
    const bool stalled = client->now_ns - slot->stirred_ns >= client->deadline_ns;
    if (!stalled && (spent_ns < earned_ns || spent_ns - earned_ns < client->deadline_ns) &&
        spent_ns / MOST_DEADLINES < client->deadline_ns)
        return false;
    transfer->answer = ANSWER_DOWN;
    if (slot->counted == 0)
        fail(&transfer->error, FAULT_SYSTEM, "%s did not answer within %s", client->site->shown,
             format_duration(client->deadline_ns));
    else
        fail(&transfer->error, FAULT_SYSTEM, "%s %s: %s in %s", client->site->shown,
             stalled ? "stalled" : "is too slow", format_size(slot->counted),
             format_duration(spent_ns));
    return true;
}

struct transfer *client_wait(struct client *client)
{
    const uint64_t origin_ns = clock_ns() - client->now_ns;
    while (client->running) {
        int unused = 0;
        resume_those_due(client);
        need_memory(libcurl.multi_perform(multi, &unused) == CURLM_OK);
        client->now_ns = clock_ns() - origin_ns;
        count_progress(client);
        if (client->pulse)
            client->pulse(false);
        /* The message does not outlive its handle. */
        const CURLMsg *message = libcurl.multi_info_read(multi, &unused);
        const CURLMsg ended = message ? *message : (CURLMsg){0};
        for (struct slot *slot = client->slots; slot < client->slots + CLIENT_SLOTS; slot++) {
            if (!slot->transfer || slot->resume_ns)
                continue;
            if (slot->transfer->handle == ended.easy_handle) {
                transfer_judge(slot->transfer, ended.data.result);
                if (!put_off(client, slot))
                    return release(client, slot);
            } else if (!ended.easy_handle && is_late(client, slot)) {
                return release(client, slot);
            }
        }
        if (!ended.easy_handle)
            libcurl.multi_poll(multi, NULL, 0, POLL_MS, NULL);
    }
    return NULL;
}

struct transfer *client_abandon(struct client *client)
{
    for (struct slot *slot = client->slots; slot < client->slots + CLIENT_SLOTS; slot++)
        if (slot->transfer)
            return release(client, slot);
    return NULL;
}

void client_disconnect(void)
{
    if (multi)
        libcurl.multi_cleanup(multi);
    multi = NULL;
}
