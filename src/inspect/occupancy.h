/* A kernel's occupancy is the share of a core's waves that it can keep in flight. */
#ifndef CLCC_INSPECT_OCCUPANCY_H
#define CLCC_INSPECT_OCCUPANCY_H

#include "backend/backend.h"

struct occupancy {
    uint64_t percent;
    const char *limit; /* the column that keeps it from being higher; "none" at 100 */
};

/* `group` is the work-items in a work-group, or 0 for the size that does best. A wave has `width`.
 */
struct occupancy occupancy_of(const struct core_room *room, uint64_t group, uint64_t width);

#endif
