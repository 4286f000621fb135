#include "remote/client.h"

#include "base/clock.h"
#include "print.h"
#include "tool.h"

enum {
    LEAST_BYTES_PER_MS = 100,
    MOST_DEADLINES = 30,
    POLL_MS = 20,
};

static CURLM *multi;

void client_start(struct client *client, struct transfer *transfer)
{
    struct slot *slot = client->slots;
    while (slot->transfer)
        slot++;
    if (!multi)
        multi = libcurl.multi_init();
    transfer_open(transfer, client->site);
    need_memory(multi && libcurl.multi_add_handle(multi, transfer->handle) == CURLM_OK);
    *slot = (struct slot){transfer, client->now_ns, client->now_ns, 0, client->total};
    client->running++;
}

static struct transfer *release(struct client *client, struct slot *slot)
{
    struct transfer *transfer = slot->transfer;
    libcurl.multi_remove_handle(multi, transfer->handle);
    transfer_close(transfer);
    slot->transfer = NULL;
    client->running--;
    return transfer;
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
        need_memory(libcurl.multi_perform(multi, &unused) == CURLM_OK);
        client->now_ns = clock_ns() - origin_ns;
        count_progress(client);
        if (client->pulse)
            client->pulse(false);
        const CURLMsg *ended = libcurl.multi_info_read(multi, &unused);
        for (struct slot *slot = client->slots; slot < client->slots + CLIENT_SLOTS; slot++) {
            if (ended && slot->transfer && slot->transfer->handle == ended->easy_handle) {
                transfer_judge(slot->transfer, ended->data.result);
                return release(client, slot);
            }
            if (!ended && slot->transfer && is_late(client, slot))
                return release(client, slot);
        }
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
