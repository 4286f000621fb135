/* The keys that release 0.2.0 gave a build, where they were sound but are not today's.
 *
 * That release kept three things in a key that today's leaves out: a quoted -I under the layer, a
 * byte order mark under the layer, and the source file's own folder where paths count. A look-up
 * that finds nothing under a result's key tries its former key. If an entry is there, the former
 * key becomes the result's key, so the entry is finished, linked and pushed like any other. */
#ifndef CLCC_FLOW_FORMER_KEY_H
#define CLCC_FLOW_FORMER_KEY_H

#include "flow/build.h"

/* Writes what key_write_recipe wrote in that release, for a build that has been scanned with all of
 * its folders. It writes nothing if today's fields are sure to be the same. */
void former_key_write_recipe(struct buf *fields, struct build *build);

/* Whether the key is the result's own or its former one. */
bool result_has_key(const struct result *result, struct digest key);

/* The same, and a former key then becomes the result's key. */
bool result_take_key(struct result *result, struct digest key);

#endif
