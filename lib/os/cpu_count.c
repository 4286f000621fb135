/* The part of os/cpu.h that asks the system. */

#include <sched.h>
#include <unistd.h>

#include "os/cgroup.h"
#include "os/cpu.h"

void cpu_write_model(struct buf *text)
{
    cpu_set_t allowed;
    const int count =
        sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    buf_printf(text, "%d of %ld processors, model %x", count, sysconf(_SC_NPROCESSORS_CONF),
               cpu_model());
}

size_t cpu_usable_count(void)
{
    cpu_set_t set;
    const size_t count = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    const size_t quota = cgroup_processor_quota();
    return quota < count ? quota : count;
}
