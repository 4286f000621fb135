/* The key: XXH3-128 of a record (base/record.h) of text fields, in this order.
 *
 *     key-version     KEY_VERSION
 *     step            "build"
 *     source          the digest of the source
 *     option          each option but -I, in order; "-D X" as "-DX"
 *     driver-option   the same, for those that the driver takes from the environment
 *     includes        the digest of the include graph
 *     path            each -I and header path, only if paths can reach the binary
 *     directory       the working directory, only with -g
 *     target          the digest of the target
 *
 * Whatever changes these bytes for the same build orphans every stored entry: raise KEY_VERSION
 * only to correct a wrong hit. */
#ifndef CLCC_KEY_KEY_H
#define CLCC_KEY_KEY_H

#include "key/scan.h"

#define KEY_VERSION "1"

/* Writes every field but the target, which differs between the devices of one build. */
void key_write_recipe(struct buf *fields, const struct scan *scan, const char *directory);

/* Appends the target to a copy of those fields in `fields`, and hashes them. */
struct digest key_finish(struct buf *fields, struct span recipe, struct digest target);

/* The "option" or "driver-option" fields in one line, without any -I: what a pack knows them by. */
const char *key_options_text(struct arena *arena, struct span fields, const char *name);

#endif
