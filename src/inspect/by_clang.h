/* What clang can say of a file: its errors, and its text after preprocessing with a device's own
 * macros. */
#ifndef CLCC_INSPECT_BY_CLANG_H
#define CLCC_INSPECT_BY_CLANG_H

#include "build/request.h"
#include "diagnostics/collect.h"
#include "os/folder.h"

/* The build has been planned for the device alone. Returns false after an error. */
bool preprocess(const struct plan *plan, const struct device *device, struct collection *collection,
                struct buf *text);

/* ---- clang ----
 *
 * What clang can say of a file: its errors, and its preprocessed text. */

/* Gives a stand-in for no device in particular, which has every extension. */
const struct device *clang_device(void);

bool clang_is_installed(void);

/* These take a plan for one target, and add clang's diagnostics to the
 * collection. They return false after an error. */

bool clang_check(const struct plan *plan, struct collection *collection);

#endif
