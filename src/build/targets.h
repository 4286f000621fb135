/* From the names of `--target` to devices that stand in for them. Children find out what each name
 * means here, so this process loads no compiler. */
#ifndef CLCC_BUILD_TARGETS_H
#define CLCC_BUILD_TARGETS_H

#include "backend/registry.h"

struct possible_target {
    struct family_member member;
    const struct device *device; /* NULL if this machine cannot build for it */
    struct error why_not;
    const char *group; /* such as "amd:all", if only that has named it; else NULL */
};

typedef VEC(struct possible_target) possible_targets;

/* Adds the names of one `--target`. It exits at one that is unknown. */
void targets_take(possible_targets *targets, const char *names);

/* Fills in `device` or `why_not`. */
void targets_examine(possible_targets *targets);

/* Returns what to install for one that cannot be built for, or NULL if nothing would help. */
const char *target_cure(const struct possible_target *target);

/* The reason why it cannot be built for, and any cure. */
const char *target_obstacle(const struct possible_target *target);

/* A group stands for what the installed compiler knows, if that knows any of it. This tells of an
 * examined target whether it is therefore left out. */
bool target_is_passed_over(const possible_targets *targets, const struct possible_target *target);

/* Examines them, and appends their devices. It exits if one cannot be built for. */
void targets_choose(possible_targets *targets, device_choice *devices);

#endif
