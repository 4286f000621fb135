/* A connected pair of sockets, over which a process talks with a child of its own.
 *
 * Each end is a descriptor: close it with file_close. Nothing here raises SIGPIPE. */
#ifndef CLCC_OS_SOCKET_H
#define CLCC_OS_SOCKET_H

#include <stdint.h>

#include "base/span.h"

/* On failure errno says why. */
bool socket_pair(int ends[2]);

/* Sends all of the bytes. False when the other end has gone. */
bool socket_send(int fd, struct span bytes);

/* The same, but it also fails where it would have to wait for room. */
bool socket_send_at_once(int fd, struct span bytes);

/* Waits for at least one byte, and gives the number received. 0 when the other end has gone. */
size_t socket_receive(int fd, char *into, size_t size);

/* Waits until socket_receive would not wait. False when the time is up. A signal neither ends the
 * wait nor starts it anew. */
bool socket_await(int fd, uint64_t patience_ms);

struct socket_watch {
    int fd; /* -1 is skipped */
    bool is_ready;
};

/* Waits until one of the sockets is ready, the time is up or a signal arrives. `count` is not 0.
 * On failure errno says why. */
bool socket_await_any(struct socket_watch *watches, size_t count, int patience_ms);

/* Both tell the other end that nothing more will come, even if a fork holds a copy of this end.
 * After the second, the other end cannot send either. */
void socket_stop_sending(int fd);
void socket_hang_up(int fd);

#endif
