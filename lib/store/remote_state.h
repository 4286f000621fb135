/* DIR/v1/remote: the latest trouble with the remote, a record.
 *
 *     remote    the digest that stands for it, in hex
 *     time-ns
 *     down      1: it was slow or dead, and has not answered since
 *     text      the cause */
#ifndef CLCC_STORE_REMOTE_STATE_H
#define CLCC_STORE_REMOTE_STATE_H

#include "store/store.h"

struct remote_state {
    uint64_t time_ns;
    bool down;
    char text[MESSAGE_SIZE];
};

/* False when there has been none with this remote. */
bool remote_state_read(const char *dir, struct digest remote, struct remote_state *state);

/* After store_prepare. A failure only loses the note. */
void remote_state_write(const char *dir, struct digest remote, const struct remote_state *state);

bool remote_state_clear(const char *dir, struct error *error);

#endif
