/* A pool of child processes that compile. Each child is a fresh run of this program, because
 * drivers do not survive a fork. It runs many steps, because drivers are slow to start. If a child
 * crashes or runs out of time, its step fails and a new child takes its place. room.h says how
 * many children there are.
 *
 * A child can have a scratch folder, which is deleted when the child ends. The child knows it as
 * CHILD_SCRATCH. That path goes through a descriptor, so that no driver can create the folder anew
 * once somebody has deleted it.
 *
 * Set `size` and `timeout_ns` in a zeroed pool, submit steps, and call pool_wait until it returns
 * NULL. More steps may be submitted in between. A caller that has other things to watch calls
 * pool_poll instead, and pool_end_children when it has no more use for them. */
#ifndef CLCC_POOL_POOL_H
#define CLCC_POOL_POOL_H

#include "os/tool/files.h"
#include "pool/state.h"

#define CHILD_SCRATCH PATH_OF_DESCRIPTOR(4)

void pool_submit(struct pool *pool, struct pool_step *step);

/* Submits a step again that has just ended, with a new message. It goes before all that wait, and
 * to the same child if that is fit for it. */
void pool_resubmit(struct pool *pool, struct pool_step *step);

/* Starts the steps that can be started. It gives one of those that are running, or NULL. */
const struct pool_step *pool_dispatch(struct pool *pool);

/* Waits for the next step to end. When none is left, it ends all children and gives NULL. */
struct pool_step *pool_wait(struct pool *pool);

/* Waits a moment for a step to end, and gives NULL if none does. The children stay. */
struct pool_step *pool_poll(struct pool *pool);

/* Ends the children, which frees their devices. No step may be running. */
void pool_end_children(struct pool *pool);

#endif
