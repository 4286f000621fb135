/* Diagnostics in the form that clang prints, and that editors and make follow. */
#ifndef CLCC_DIAGNOSTICS_RENDER_H
#define CLCC_DIAGNOSTICS_RENDER_H

#include <stdio.h>

#include "diagnostics/collect.h"

/* Without --color, in colour if the stream is a terminal and NO_COLOR is not set. Remarks are what
 * optimizers say unasked about code that is fine. */
void render_diagnostics(FILE *stream, const struct collection *collection, bool with_remarks);

#endif
