/* What the files of this folder need of each other, beyond build.h. */
#ifndef CLCC_FLOW_STAGES_H
#define CLCC_FLOW_STAGES_H

#include "flow/build.h"

/* ---- result.c ---- */

/* Returns false, with the cause, if a driver is not identified or its variables have changed. */
bool plan_targets_are_certain(const struct plan *plan, struct cause *cause);

/* Makes a result in the build's arena, which is not yet one of the build's. NULL without memory. */
struct result *result_new(struct build *build, cl_device_id device, const struct target *target,
                          struct digest key, struct span key_fields);

/* Takes over the product. */
void result_hit(struct result *result, struct product *product);

/* Returns NULL if the build has no such target. */
struct result *result_of_target(const struct build *build, const struct target *target);

/* Returns the device's result, or NULL if an equal device stands for that result. */
struct result *result_of_first(const struct build *build, cl_device_id device);

/* ---- find.c ---- */

/* Goes on with the next location, and then with the portable entries, after the entry that was
 * found has turned out to be useless. */
bool find_further(const struct build *build, struct result *result);

/* Gives up a portable entry, and finds the next. `why` ends a sentence about the entry. */
bool find_other_portable(const struct build *build, struct result *result, const char *why);

/* Gives the key of a portable entry's local copy, and the fields that it is made from. */
struct digest local_copy_key(const struct result *result, struct buf *fields);

#endif
