/* What all processes that use one cache know about its remote: whether it is paused after trouble,
 * and which entries are queued for it. Only the tool talks to the remote itself. */
#ifndef CLCC_REMOTE_STATE_H
#define CLCC_REMOTE_STATE_H

#include "store/cache.h"
#include "store/store.h"

/* ---- The latest trouble ----
 *
 * The file DIR/v1/remote notes the latest trouble with the remote. It is a record of these fields:
 *
 *     remote    the digest of the remote's address, in hex
 *     time-ns   when it happened
 *     down      1 if it was slow or dead, and has not answered since
 *     text      the cause */

struct remote_state {
    uint64_t time_ns;
    bool down;
    char text[MESSAGE_SIZE];
};

bool remote_state_clear(const char *dir, struct error *error);

/* ---- The state ---- */

/* The S3 endpoint that the AWS variables name. NULL stands for Amazon's own. */
const char *remote_s3_endpoint(void);

/* Reads the latest trouble with the remote. Returns false when there has been none. */
bool remote_last_trouble(const struct cache *cache, struct remote_state *state);

/* Notes trouble. With `down`, the remote is paused: nobody asks it for a while. */
void remote_note_trouble(const struct cache *cache, bool down, const char *text);

/* Notes that the remote has answered, which ends a pause. */
void remote_note_answer(const struct cache *cache);

/* If the remote is paused, `cause` says why. */
bool remote_is_paused(const struct cache *cache, struct cause *cause);

/* If new entries are to be pushed, this queues the entry (jobs/queue.h) and returns true. Call
 * store_prepare first. */
bool remote_queue_push(const struct cache *cache, struct digest key);

/* Whether the push at `path` was queued with the same settings as this process has. One worker
 * serves all applications. It must not send one application's entries to another's remote, or send
 * source that was to be stripped. */
bool remote_push_is_ours(const struct cache *cache, const char *path);

#endif
