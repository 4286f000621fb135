/* Parses the option --spec ID=VALUE, which sets a specialization constant of a SPIR-V module. Each
 * value is converted from text to bytes according to the type that the module gives its id. */
#ifndef CLCC_BUILD_CONSTANTS_H
#define CLCC_BUILD_CONSTANTS_H

#include "base/buf.h"
#include "base/error.h"
#include "machine/devices.h"

/* Exits with a usage error unless the text has the form ID=VALUE. */
void check_constant_option(const char *text);

/* Sets `constants` from the options, in the form that key/spirv.h describes. Returns false if the
 * module lacks an id, or a value does not fit its type. `name` is the module's name in the
 * message. */
bool parse_constants(const text_list *options, struct span module, const char *name,
                     struct span *constants, struct error *error);

#endif
