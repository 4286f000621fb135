/* Device macros are those that a driver defines from what its device can do: the names of
 * extensions and of optional features, and a few more. The device's queries tell their values. */
#ifndef CLCC_TARGET_DEVICE_MACROS_H
#define CLCC_TARGET_DEVICE_MACROS_H

#include "target/target.h"

bool is_device_macro(struct span name);

/* Returns the value, or "" if the macro is not defined. Without a device, the target's record must
 * tell all, and has the field "features" for that. */
const char *device_macro(struct arena *arena, cl_device_id device, const struct target *target,
                         struct span name);

/* Returns the names of the optional features, as a list of words. */
const char *device_features(struct arena *arena, cl_device_id device, const struct target *target);

#endif
