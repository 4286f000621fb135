/* Serving a build from a portable entry.
 *
 * An exact entry is for one device model and one build of its driver. A portable entry is for an
 * architecture, such as amd:gfx1030, and exists only in packs. It is tried after the exact entries
 * on this machine. It is never copied into the cache under the build's key, so turning the
 * `portable` setting off, or taking the pack away, leads to a build from source. */
#ifndef CLCC_FLOW_PORTABLE_H
#define CLCC_FLOW_PORTABLE_H

#include "flow/build.h"

/* For a miss, finds the next portable entry that suits the device, and makes the result a hit.
 * Otherwise the miss's cause gets to say why those that exist do not serve. */
bool portable_find(const struct build *build, struct result *result);

/* Gives up the entry that was found, and finds the next. `why` ends a sentence about the entry. */
bool portable_pass_over(const struct build *build, struct result *result, const char *why);

/* Returns why a program that was loaded from portable entries must not be used, or NULL. */
const char *portable_fault(const struct build *build, const struct result *result,
                           cl_program program);

/* Finds a SPIR-V module that suits every device of the build. */
bool portable_find_module(const struct build *build, struct buf *module, struct error *why);

/* After a portable hit that lacks machine code, has the worker make that in a local copy of the
 * entry. The copy's key follows from the portable entry's, so only portable_find reaches it. */
void portable_finish(struct build *build, const struct result *result);

#endif
