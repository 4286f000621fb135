/* Starting the tool, from inside an application.
 *
 * The tool runs as an unnoticed child (os/process.h). It gets only the environment variables that
 * it is given, which are collected in a record of "variable" fields. */
#ifndef CLCC_JOBS_TOOL_H
#define CLCC_JOBS_TOOL_H

#include "os/process.h"
#include "store/cache.h"
#include "vendor/vendor.h"

/* The tool that belongs to this library. NULL when there is none, or none may be started. */
const char *spawn_find_tool(struct arena *arena, const struct cache *cache);

/* Adds the variables that the tool needs to use the same cache. So it inherits no layer and no MPI
 * rank. */
void spawn_write_variables(struct buf *record, const struct cache *cache);

enum variable_use {
    VARIABLES_TO_PASS,
    VARIABLES_TO_STORE /* see vendor/variables.h */
};

/* Adds those that the vendor's driver may read. */
void spawn_write_drivers_variables(struct buf *record, const struct vendor *vendor,
                                   enum variable_use use);

/* Adds the variables that the tool needs to reach the remote. They hold credentials, so they must
 * not be stored. */
void spawn_write_remote_variables(struct buf *record, const struct cache *cache);

/* Starts the tool. `arguments` begin with its path. `channel` becomes its stdin and stdout; -1
 * stands for the null device, which is always its stderr. After true, call process_wait. */
bool spawn_tool(struct process *process, const char *const *arguments, const struct buf *variables,
                int channel);

#endif
