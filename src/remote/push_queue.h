/* Pushing the entries that are queued for the remote (remote/state.h). An entry is pushed once no
 * job is left for it. If an upload fails, it stays queued for a later process, and `clcc stats`
 * shows the cause. Without the remote_push setting, these functions do nothing. */
#ifndef CLCC_REMOTE_PUSH_QUEUE_H
#define CLCC_REMOTE_PUSH_QUEUE_H

#include <stdbool.h>

/* Whether push_queue_run would try to push anything. */
bool push_queue_is_due(void);

/* Pushes all that is due. If another process is pushing, it first waits for that one. Trouble is
 * printed as a warning. */
void push_queue_run(void);

#endif
