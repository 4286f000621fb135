/* How much of the machine this process may use: the limits of its control groups, its processors,
 * and room for more processes. */
#ifndef CLCC_OS_ALLOWANCE_H
#define CLCC_OS_ALLOWANCE_H

#include "base/buf.h"
#include "os/folder.h"

/* Both give the number after `label`, which may be "", in one of the kernel's files. Where there is
 * no number, as when a limit reads "max", they give UINT64_MAX. */
uint64_t kernel_number(const char *path, const char *label);

/* The folders of this process's group and of each one above it, for a controller such as "pids". A
 * container may see only the upper ones, or may see its own as the top. */
name_list cgroup_folders(struct arena *arena, const char *controller);

/* ---- Processes ----
 *
 * Whether the limits on the number of processes leave room for children. The limits are `ulimit -u`
 * and the cgroup's pids.max. Both count threads too, and a driver aborts if it cannot start a
 * thread. */

/* Gives the name of the limit that is near. It gives NULL when there is room for a worker, and for
 * what the application may still start. */
const char *process_limit_near(void);

#endif
