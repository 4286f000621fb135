/* A family is a way to compile for architectures that the machine need not have. `--target` names
 * an architecture, such as amd:gfx1030. Each family fills in this table, and registry.c lists them.
 *
 * Most families have a compiler that is no driver. The others steer an installed driver. Their
 * functions run in a child. */
#ifndef CLCC_BACKEND_FAMILY_H
#define CLCC_BACKEND_FAMILY_H

#include "flow/driver_options.h"
#include "machine/devices.h"

struct architecture {
    const char *name;
    const char *cards;
    const char *setting; /* the value of the family's variable */
};

struct family {
    const char *vendor;                       /* the name in the library's table */
    const struct architecture *architectures; /* the last has no name */
    const char *needs;                        /* what to install, as in "install X (Debian: x)" */
    const char *variable;                     /* that tells a driver the architecture, or NULL */

    /* Adds the fields of the target's record. `driver` gets the device that is to compile, if any.
     * FAULT_ABSENT means that what the family needs is not installed. */
    bool (*describe)(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why);

    /* The rest may be NULL. */

    offline_compiler *compiler; /* the architecture is the target's `aim` */
    /* Gives a device macro's value, or "", if the target's record cannot tell it. It gives NULL if
     * the compiler fails. `all_names` lists those that are about to be asked for. */
    const char *(*macro)(const struct build *build, struct span name, struct span all_names);
    /* Makes the binary of a driver serve the architecture, or says why it cannot. */
    bool (*adapt)(struct build *build, cl_context context, struct error *why);
};

/* For `describe`. Finds a device of the vendor, which has that architecture if any has, and adds
 * its record. */
bool family_use_driver(const char *vendor, const char *architecture, struct buf *record,
                       const struct device **driver, struct error *why);

/* For `describe`. Adds the names of a compiler, and the identity of its files, as
 * identity_write_tools takes them. */
bool family_use_compiler(const char *name, const char *version, const char *const *files,
                         struct buf *record, struct error *why);

/* The status with which a driver refuses a program at that stage. */
cl_int stage_failure(enum stage stage);

/* Returns what follows the colon in the name of the build's architecture. */
const char *family_own_name(const struct build *build);

#endif
