/* Running a function in a copy of this process, so that what it does to the process's memory is
 * undone afterwards. The copy has only the calling thread. */
#ifndef CLCC_OS_TOOL_COPY_H
#define CLCC_OS_TOOL_COPY_H

#include "os/tool/signals.h"

/* Calls `work` in a copy, and waits until that has ended. Its status is 0 if `work` returned true.
 * The copy dies with this process. False, with errno set, if there can be no copy. */
bool copy_run(bool (*work)(void *data), void *data, struct command_end *end);

#endif
