/* A result as it travels: to the worker with what the look-up found, and back with what the
 * compiler made of it. The binary stays behind, since the worker stores it. */
#ifndef CLCC_WORKER_MESSAGE_H
#define CLCC_WORKER_MESSAGE_H

#include "build/build.h"

void message_write_result(struct buf *message, const struct result *result);
void message_read_result(struct span message, struct result *result);

#endif
