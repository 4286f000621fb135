/* A target is everything about a device and its driver that can change the compiled code. It holds
 * nothing that merely tells two equal devices or machines apart.
 *
 * A target is made from a record, so it needs no device. target_of writes that record for a live
 * device, and every entry keeps a copy in its TARG section. */
#ifndef CLCC_TARGET_TARGET_H
#define CLCC_TARGET_TARGET_H

#include "base/cause.h"
#include "base/hash.h"
#include "os/file_digest.h"
#include "vendor/vendor.h"

struct target {
    struct buf fields; /* the record, as it may be stored */
    struct digest digest;
    const struct vendor *vendor;
    const char *platform_name;
    const char *device_name;
    const char *driver_version;
    bool has_variables;     /* a variable that changes the code is set */
    struct buf environment; /* the driver's variables, as they were when the target was made */

    const char *aim; /* for the target of `clcc build --target`, its architecture; else "" */

    /* Only a live device tells these. */
    const char *architecture; /* "" if it has none */
    const char *unidentified; /* why the digest must not be used, or NULL */
    const char *driver_path;  /* the driver's library, if the worker may have to load it; else "" */
    bool compiles_for_cpu;    /* it is a CPU device that has a compiler */
};

/* Writes the record to an empty buffer, without the values that vendor/registry.h keeps from being
 * stored. If there are any, a "digest" field keeps the digest of the record that had them. */
void target_record_to_store(struct buf *copy, struct span record, const struct vendor *vendor);
struct digest target_record_digest(struct span record);

/* Copies the record. It returns false without memory. Free the target in either case. */
bool target_from_record(struct target *target, struct span record, const struct vendor *vendor);
void target_free(struct target *target);

/* Returns a digest of the driver's own files, which is the same on every processor. */
struct digest target_driver_build(struct span record);

/* Adds a "variable" field for each variable that changes the code, in sorted order. Variables that
 * hold build options are added only on request, since a key gets them from the option parser. */
void target_write_variables(struct buf *record, const struct vendor *vendor, bool with_options);

/* Whether the digest describes what the driver would do now. Drivers read some variables once and
 * others at each build, so nothing is certain after any of them has changed. */
bool target_is_certain(const struct target *target, struct cause *cause);

/* ---- Live devices ----
 *
 * Reading a live device's target. It is made once, and kept for the life of the process. Any
 * thread may ask. */

/* Returns NULL, with an OpenCL code in `status`, for an invalid device or without memory. */
const struct target *target_of(cl_device_id device, const struct digest_memory *memory,
                               cl_int *status);

/* The layer calls this when the drivers start. They may read their variables then, so a target's
 * builds are uncached once one of those is no longer as it was. Only the first call counts, and no
 * other thread may ask for a target meanwhile. */
void targets_note_variables(void);

#endif
