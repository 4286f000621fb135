/* What fetching and pushing share: the keys go through the client a few at a time, each is reported
 * once, and the first fault of the remote's that outlasts the retries ends all that are left. */
#ifndef CLCC_REMOTE_EXCHANGE_H
#define CLCC_REMOTE_EXCHANGE_H

#include "remote/client.h"
#include "remote/remote.h"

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

/* Starts with a GET for each key. The caller has filled in the first part of a zeroed one. */
void exchange_run(struct exchange *exchange);

/* Frees the errand. */
void exchange_report(struct exchange *exchange, struct errand *errand, enum remote_outcome outcome,
                     const char *detail);

#endif
