#include "layer/quirks.h"

#include <stdlib.h>

struct quirks quirks_of(const struct target *target)
{
    const struct span vendor = span_of(target->vendor->name);
    if (span_is(vendor, "pocl"))
        return (struct quirks){.lists_built_binaries_only =
                                   strtol(target->driver_version, NULL, 10) <= 3};
    if (span_is(vendor, "intel-cpu"))
        return (struct quirks){
            .failure_sticks = true, .skips_same_options = true, .vague_index_error = true};
    if (span_is(vendor, "intel-gpu"))
        return (struct quirks){.keeps_old_logs = true, .load_changes_options = true};
    if (span_is(vendor, "amd"))
        return (struct quirks){.compiles_unshared_only = true,
                               .lists_built_devices_only = true,
                               .load_changes_options = true};
    return (struct quirks){.skips_same_options = target->vendor->is_unknown};
}
