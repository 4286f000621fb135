/* The file DIR/v1/remote notes the latest trouble with the remote. It is a record of these fields:
 *
 *     remote    the digest of the remote's address, in hex
 *     time-ns   when it happened
 *     down      1 if it was slow or dead, and has not answered since
 *     text      the cause */
#ifndef CLCC_REMOTE_TROUBLE_FILE_H
#define CLCC_REMOTE_TROUBLE_FILE_H

#include "store/store.h"

struct remote_state {
    uint64_t time_ns;
    bool down;
    char text[MESSAGE_SIZE];
};

/* Returns false when no trouble with this remote has been noted. */
bool remote_state_read(const char *dir, struct digest remote, struct remote_state *state);

/* Call store_prepare first. If the write fails, only the note is lost. */
void remote_state_write(const char *dir, struct digest remote, const struct remote_state *state);

bool remote_state_clear(const char *dir, struct error *error);

#endif
