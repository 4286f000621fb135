/* How many children a pool may have just now. Its size is only the upper limit.
 *
 * The first child always starts. A further one needs room in the host's memory, and on a GPU it
 * needs room there too, and enough work to pay for its context. -j lifts those conditions. Whatever
 * -j says, a child is ended when memory is about to run out. */
#ifndef CLCC_POOL_ROOM_H
#define CLCC_POOL_ROOM_H

#include "pool/state.h"

/* Whether a further child may be started for the step. */
bool room_for_child(struct pool *pool, const struct pool_step *step);

/* The time before which no further context is started. */
uint64_t room_next_context_ns(const struct pool *pool);

/* Whether the work would end no later with one context fewer. Under -j that is only once no step
 * is left to start. */
bool room_has_spare_context(const struct pool *pool);

/* Whether work may begin beside an application. The function may be NULL. */
bool room_for_guest(size_t (*count_contexts)(cl_device_id device));

/* Returns the child that must be ended for want of memory, or NULL. Call it at every look. */
struct child *room_find_excess(struct pool *pool);

#endif
