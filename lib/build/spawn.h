/* Starting the tool, from inside an application.
 *
 * It is started by its absolute path, in a session of its own, with default signals, /dev/null for
 * stdio, and only the variables that it is given: a record of "variable" fields. */
#ifndef CLCC_BUILD_SPAWN_H
#define CLCC_BUILD_SPAWN_H

#include "build/cache.h"

/* The tool that belongs to this library. NULL when there is none, or none may be started. */
const char *spawn_find_tool(struct arena *arena, const struct cache *cache);

/* What it needs to arrive at the same cache, and the variables that match `more`, which may be
 * NULL. So no layer, no MPI rank and no secret. */
void spawn_write_variables(struct buf *record, const struct cache *cache, const char *const *more);

/* What it needs to reach the remote. These hold credentials, and must not be stored. */
void spawn_write_remote_variables(struct buf *record, const struct cache *cache);

/* `arguments` start with its path. `channel` is its stdin and stdout, or -1. Gives 0 on failure. */
pid_t spawn_tool(const char *const *arguments, const struct buf *variables, int channel);

/* Whether it ended well, as far as can be told. */
bool spawn_wait(pid_t child);

#endif
