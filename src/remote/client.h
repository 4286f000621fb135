/* Several transfers at once, over shared connections, each within the deadline.
 *
 * A transfer is late when nothing of it has moved for one deadline; when, after the first deadline,
 * all transfers together fall below a least rate; or after many deadlines in any case. So neither a
 * stall nor a trickle costs more than about one.
 *
 * A transfer that the server is too busy for is sent again, after a wait that doubles each time and
 * is partly random, so that a fleet does not come back in step. */
#ifndef CLCC_REMOTE_CLIENT_H
#define CLCC_REMOTE_CLIENT_H

#include "remote/transfer.h"

enum {
    CLIENT_SLOTS = 8
};

struct retry_policy {
    unsigned most;
    bool renews_deadline; /* else all tries and waits together get one deadline */
};

struct slot {
    struct transfer *transfer; /* NULL: free */
    uint64_t started_ns;
    uint64_t stirred_ns;
    uint64_t counted;      /* of its own bytes */
    uint64_t total_before; /* the client's, at its start */
    unsigned retries;
    uint64_t resume_ns; /* not 0: it is closed, and waits until then */
};

/* The caller fills in the first four of a zeroed one. */
struct client {
    const struct site *site;
    uint64_t deadline_ns;
    struct retry_policy retry;
    void (*pulse)(bool busy); /* may be NULL */

    struct slot slots[CLIENT_SLOTS];
    size_t running;
    uint64_t total;  /* bytes moved */
    uint64_t now_ns; /* runs only in client_wait: the caller's own work is not the remote's time */
};

static inline bool client_has_room(const struct client *client)
{
    return client->running < CLIENT_SLOTS;
}

void client_start(struct client *client, struct transfer *transfer);

/* Waits for one to have its answer. NULL when none is running. */
struct transfer *client_wait(struct client *client);

/* Gives up on one, which gets no answer. NULL when none is running. */
struct transfer *client_abandon(struct client *client);

/* Closes the connections, which one client leaves to the next. When none is running. */
void client_disconnect(void);

#endif
