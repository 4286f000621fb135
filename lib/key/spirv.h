/* The little that clcc knows of SPIR-V: whether a module is whole, and its specialization
 * constants.
 *
 * Constants that have been given values are kept as a record: a field per id, named by it in
 * decimal, with the value's bytes; in the order of the ids, and each once. */
#ifndef CLCC_KEY_SPIRV_H
#define CLCC_KEY_SPIRV_H

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

/* Whether it starts with the magic number, in either byte order. */
bool spirv_is_module(struct span bytes);

/* `name` is for the message. */
bool spirv_check(struct span bytes, const char *name, struct error *error);

enum constant_type {
    CONSTANT_BOOL,
    CONSTANT_INTEGER,
    CONSTANT_FLOAT,
};

struct constant {
    enum constant_type type;
    size_t size; /* of the value that OpenCL takes for it */
};

/* False, listing the ids that there are, when the module has none of that id. */
bool spirv_find_constant(struct span module, uint32_t id, const char *name,
                         struct constant *constant, struct error *error);

/* Writes a copy of the module in which the given values are the constants' defaults. False when a
 * value fits no constant of the module. */
bool spirv_write_constants(struct span module, struct span constants, struct buf *copy);

/* The last value wins. */
void constants_set(struct buf *constants, uint32_t id, struct span value);

#endif
