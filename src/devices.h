/* The machine's devices, and choosing among them with -d. */
#ifndef CLCC_DEVICES_H
#define CLCC_DEVICES_H

#include "driver/query.h"
#include "driver/target.h"

struct device {
    cl_device_id id;
    cl_uint platform; /* indices, as the loader orders them */
    cl_uint index;
    const char *label; /* "0.1" */
    const char *name;
    const char *platform_name;
    cl_device_type type;
};

struct platform {
    const char *name;
    const char *version;
    VEC(struct device) devices;
};

typedef VEC(struct platform) platform_list;
typedef VEC(const struct device *) device_choice;
typedef VEC(const char *) text_list;

/* Loads the drivers at the first call. Empty when there are none. */
const platform_list *all_platforms(void);

/* The devices that any of the -d values names, by platform; without values, all that have a
 * compiler. Exits when a value names none, or there is none. */
device_choice choose_devices(const text_list *values);

/* The run of the choice that starts at `first` and is on one platform. */
struct device_list devices_of_platform(const device_choice *choice, size_t first);

/* Exits when the driver will not describe the device. */
const struct target *device_target(const struct device *device);

/* "0.0,0.1": the labels of the chosen devices that have this target. */
const char *target_labels(const device_choice *choice, const struct target *target);

/* Whether a -d value is a number or a type, which only a loaded driver can answer. */
bool needs_driver(const char *value);

/* Whether a -d value is part of one of the names, in any letter case. */
bool names_match(const char *value, const char *device, const char *platform, const char *vendor);

const char *device_type_name(cl_device_type type);

#endif
