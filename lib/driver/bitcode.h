/* The symbol table that LLVM, since version 5, puts at the end of its bitcode. Nothing else of the
 * module is read. */
#ifndef CLCC_DRIVER_BITCODE_H
#define CLCC_DRIVER_BITCODE_H

#include "base/span.h"

/* Visits each global symbol; none if there is no table. */
void bitcode_visit_symbols(struct span bitcode,
                           void (*visit)(struct span name, bool is_defined, void *data),
                           void *data);

#endif
