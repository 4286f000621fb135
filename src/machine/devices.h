/* The machine's devices, and choosing among them with -d. */
#ifndef CLCC_MACHINE_DEVICES_H
#define CLCC_MACHINE_DEVICES_H

#include "cli/tool.h"
#include "opencl/query.h"
#include "target/target.h"

struct device {
    cl_device_id id;
    cl_uint platform; /* indices, as the loader orders them */
    cl_uint index;
    const char *label; /* "0.1" */
    const char *name;
    const char *platform_name;
    cl_device_type type;

    /* A stand-in is the device of a `--target`. Its label and name are the architecture's. It has
     * an id only in a child, and only if a driver compiles for it. */
    const struct target *stands_for; /* NULL for a real device */
    struct span variables;           /* that its children need: see cli/environment.h */
};

struct platform {
    const char *name;
    const char *version;
    VEC(struct device) devices;
};

typedef VEC(struct platform) platform_list;
typedef VEC(const struct device *) device_choice;

/* Whether the machine has any device. */
bool any_device(void);

/* Loads the drivers at the first call. Empty when there are none. */
const platform_list *all_platforms(void);

/* Gives the devices that any of the -d values names, grouped by platform. Without values, it gives
 * all that have a compiler. It exits when a value names no device, or there is none. */
device_choice choose_devices(const text_list *values);

/* Gives those that one such value names, which may be none. */
device_choice devices_named(const char *value);

/* Makes the stand-in for a target's record. `driver` is the device that compiles, or NULL. */
struct device *device_stand_in(struct span record, const char *vendor, const struct device *driver);

/* The environment in which a child finds the device. */
struct span device_environment(const struct device *device);

/* Gives the devices of the choice from `first` on, as far as they are on the same platform. */
struct device_list devices_of_platform(const device_choice *choice, size_t first);

/* Exits when the driver will not describe the device. */
const struct target *device_target(const struct device *device);

/* "0.0,0.1": the labels of the chosen devices that have this target. */
const char *target_labels(const device_choice *choice, const struct target *target);

/* How wide a column of such labels should be. */
int label_width(const device_choice *choice);

/* Whether a -d value is a number or a type, which only a loaded driver can answer. */
bool needs_driver(const char *value);

/* Whether a -d value is part of one of the names, in any letter case. */
bool names_match(const char *value, const char *device, const char *platform, const char *vendor);

const char *device_type_name(cl_device_type type);

#endif
