/* What the tool's hidden commands do to their own process, since they run with no user watching:
 * the background worker, the fetch helper and the pool's children. */
#ifndef CLCC_OS_TOOL_BACKGROUND_H
#define CLCC_OS_TOOL_BACKGROUND_H

#include <stdbool.h>
#include <stdint.h>

#include "os/tool/signals.h"

/* Closes every descriptor that the application has left open, except the standard three. It also
 * turns core files off, which would land in the application's folder. */
void background_leave_application(void);

/* Makes this process a child of the pool. It is killed when its parent ends, or before any
 * other process when memory runs out. It leaves no core file, and does not pass `channel` on to
 * other programs. False if `channel` is not open. */
bool background_become_child(int channel);

/* Goes on in a new process that is nobody's child, with the same descriptors and the locks held
 * through them. The original process ends with status 0. False if there can be no new process. */
bool background_detach(void);

/* Leaves most of the processor's time to others, and is killed first when memory runs out. */
void background_lower_priority(void);

/* The processor time of this process, and of the children that it has waited for. */
uint64_t background_time_used_ns(void);

/* Kills this process after that long, unless it is called again before then. */
void background_end_after(unsigned seconds);

/* From now on, processes that lose their parent below this one become its own children. The second
 * call waits, for a limited time, until all of them have ended. */
void background_adopt_orphans(void);
void background_await_orphans(unsigned patience_ms);

/* ---- Copies of this process ----
 *
 * Running a function in a copy of this process, so that what it does to the process's memory is
 * undone afterwards. The copy has only the calling thread. */

/* Calls `work` in a copy, and waits until that has ended. Its status is 0 if `work` returned true.
 * The copy dies with this process. False, with errno set, if there can be no copy. */
bool copy_run(bool (*work)(void *data), void *data, struct command_end *end);

#endif
