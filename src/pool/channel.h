/* Messages between the tool and a child: a u64 size, then that many bytes, over a socket. */
#ifndef CLCC_POOL_CHANNEL_H
#define CLCC_POOL_CHANNEL_H

#include "base/buf.h"

/* The child's end of the socket, and the hidden command that it runs. */
enum {
    CHILD_FD = 3
};
#define CHILD_COMMAND "internal-compile"

/* Both are false when the other end has gone. */
bool channel_send(int fd, struct span message);
bool channel_receive(int fd, struct buf *message);

/* A child's stdout and stderr are one file in memory. This moves its content into `output`. */
void channel_take_output(int fd, struct buf *output);

#endif
