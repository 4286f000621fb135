/* The limits that Linux's control groups set on this process. */
#ifndef CLCC_OS_CGROUP_H
#define CLCC_OS_CGROUP_H

#include "base/buf.h"
#include "os/folder.h"

/* Both give the number after `label`, which may be "", in one of the kernel's files. Where there is
 * no number, as when a limit reads "max", they give UINT64_MAX. */
uint64_t kernel_number(const char *path, const char *label);
uint64_t kernel_number_in(const struct buf *text, const char *label);

/* The folders of this process's group and of each one above it, for a controller such as "pids". A
 * container may see only the upper ones, or may see its own as the top. */
name_list cgroup_folders(struct arena *arena, const char *controller);

/* How many processors' worth of time the process may use, rounded up, or SIZE_MAX. */
size_t cgroup_processor_quota(void);

#endif
