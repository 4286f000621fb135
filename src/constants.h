/* --spec ID=VALUE: values as text, turned into bytes by the type that the module gives each id. */
#ifndef CLCC_CONSTANTS_H
#define CLCC_CONSTANTS_H

#include "base/buf.h"
#include "base/error.h"
#include "devices.h"

/* Exits unless it has the form. */
void check_constant_option(const char *text);

/* Sets `constants` as key/spirv.h has them. `name` is for the message. */
bool parse_constants(const text_list *options, struct span module, const char *name,
                     struct span *constants, struct error *error);

#endif
