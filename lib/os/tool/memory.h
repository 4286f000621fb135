/* How much memory there is for the tool's children. All sizes are in bytes. */
#ifndef CLCC_OS_TOOL_MEMORY_H
#define CLCC_OS_TOOL_MEMORY_H

#include <stdint.h>

/* What can still be taken before the machine runs out, or one of this process's cgroups reaches its
 * limit. Files that are only cached count as free. It is UINT64_MAX if that is not known. */
uint64_t memory_free(void);

/* What a process holds that the kernel cannot drop. */
uint64_t memory_of_process(int id);

#endif
