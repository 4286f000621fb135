/* Preprocessing a source with a device's own macros.
 *
 * No driver can preprocess, so clang does that. To learn the device's macros, a small program is
 * compiled, and cached like any other. Its kernels exist only if a macro is defined, or if a bit of
 * its value is set. */
#ifndef CLCC_INSPECT_PREPROCESS_H
#define CLCC_INSPECT_PREPROCESS_H

#include "diagnostics/collect.h"

/* The build has been planned for the device alone. Returns false after an error. */
bool preprocess(const struct plan *plan, const struct device *device, struct collection *collection,
                struct buf *text);

#endif
