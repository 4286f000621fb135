/* The tool's scratch folder: a private folder that is made at the first call and deleted at exit.
 *
 * It lies in TMPDIR if code can be loaded from there, as PoCL loads code from its cache. Otherwise
 * it lies in another temporary folder. If it gets deleted, a new one is made, but its parent is
 * never made. The scratch folders of killed processes are cleared away. */
#ifndef CLCC_CLI_SCRATCH_H
#define CLCC_CLI_SCRATCH_H

#include <stdbool.h>

const char *scratch_folder(void);

/* Makes a new folder inside the scratch folder. */
const char *scratch_new_folder(void);

/* For a build that has failed, since compilers seldom name this cause. It returns whether the
 * folder lacks the room that they need, and says so the first time. */
bool scratch_blame(void);

/* Deletes the scratch folder now, for a process that will not get to call exit. */
void scratch_remove(void);

/* From here on, the tool uses an empty cache that is deleted at exit. The driver gets such a cache
 * too, if it has no folder for its own. Call this before the first OpenCL call. */
void tool_use_scratch_cache(void);

#endif
