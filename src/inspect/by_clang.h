/* What clang can say of a file: its errors, and its preprocessed text. */
#ifndef CLCC_INSPECT_BY_CLANG_H
#define CLCC_INSPECT_BY_CLANG_H

#include "build/request.h"
#include "diagnostics/collect.h"
#include "os/folder.h"

/* Gives a stand-in for no device in particular, which has every extension. */
const struct device *clang_device(void);

bool clang_is_installed(void);

/* Whether clang is the device's very compiler. */
bool clang_compiles_for(const struct device *device);

/* These take a plan for one target, and add clang's diagnostics to the
 * collection. They return false after an error. */

bool clang_check(const struct plan *plan, struct collection *collection);

/* `macros` has the -U and -D options that make clang's macros those of the device. */
bool clang_preprocess(const struct plan *plan, name_list macros, struct collection *collection,
                      struct buf *text);

#endif
