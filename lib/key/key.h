/* The key: XXH3-128 of a record (base/record.h) of text fields, in this order.
 *
 *     key-version     KEY_VERSION
 *     step            "build", "compile" or "link"
 *     source          the digest of the source
 *     option          each option but -I, in order; "-D X" as "-DX"
 *     driver-option   the same, for those that the driver takes from the environment
 *     includes        the digest of the include graph
 *     path            each -I and header path, only if paths can reach the binary
 *     alias           in the place of "path", an -I that the driver gets under another name
 *     directory       the working directory, only with -g
 *     header          for a compile, each embedded header's digest and name, in order
 *     constant        for SPIR-V, each specialization constant's ID=HEX
 *     input           for a link, each input's key
 *     global-variable-size  CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, if the source has that name
 *     quotes          "taken", for the architecture spirv and options with a double quote
 *     target          the digest of the target
 *
 * Whatever changes these bytes for the same build orphans every stored entry: raise KEY_VERSION
 * only to correct a wrong hit. */
#ifndef CLCC_KEY_KEY_H
#define CLCC_KEY_KEY_H

#include "key/scan.h"

#define KEY_VERSION "1"
#define KEY_VARIABLE_SIZE "global-variable-size"

/* Whether a field of this name is about the target, and no part of the recipe. */
static inline bool key_field_is_of_target(struct span name)
{
    return span_matches(name, NAME_LIST("target", KEY_VARIABLE_SIZE, "quotes"));
}

/* Whether the paths of headers can reach the binary, and so are in the key. */
bool key_has_paths(const struct scan *scan);

/* Writes the fields up to the directory. */
void key_write_recipe(struct buf *fields, const char *step, const struct scan *scan,
                      const char *directory);

/* All of them, used or not: drivers differ in which of two with one name they take. */
void key_write_headers(struct buf *fields, struct span embedded);

void key_write_constants(struct buf *fields, struct span constants);

/* Appends the target to a copy of those fields in `fields`, and hashes them. */
struct digest key_finish(struct buf *fields, struct span recipe, struct digest target);

/* The "option" or "driver-option" fields in one line, without any -I: what a pack knows them by. */
const char *key_options_text(struct arena *arena, struct span fields, const char *name);

#endif
