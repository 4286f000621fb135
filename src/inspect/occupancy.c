#include "inspect/occupancy.h"

/* A work-group's waves start together, so only whole groups count. */
static struct occupancy with_waves(const struct core_room *room, uint64_t waves)
{
    const uint64_t slots = waves == 1 ? room->single_groups : room->groups;
    const struct {
        uint64_t groups;
        const char *name;
    } limits[] = {
        {slots < room->waves / waves ? slots : room->waves / waves, "group"},
        {room->waves_by_registers / waves, "registers"},
        {room->waves_by_scalar_registers / waves, "scalar"},
        {room->groups_by_local_memory, "local"},
    };
    size_t least = 0;
    for (size_t i = 1; i < COUNT_OF(limits); i++)
        least = limits[i].groups < limits[least].groups ? i : least;
    const uint64_t resident = limits[least].groups * waves;
    return (struct occupancy){100 * resident / room->waves,
                              resident == room->waves ? "none" : limits[least].name};
}

struct occupancy occupancy_of(const struct core_room *room, uint64_t group, uint64_t width)
{
    if (group > room->largest_group)
        return (struct occupancy){0, "group"};
    if (group)
        return with_waves(room, round_up(group, width) / width);
    /* Among equals, the larger group names the limit that another size would not lift. */
    struct occupancy best = with_waves(room, 1);
    for (uint64_t waves = 2; waves * width <= room->largest_group; waves++) {
        const struct occupancy other = with_waves(room, waves);
        best = other.percent >= best.percent ? other : best;
    }
    return best;
}
