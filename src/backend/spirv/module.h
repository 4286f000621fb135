/* Reading and mending a SPIR-V module that llvm-spirv has written. */
#ifndef CLCC_BACKEND_SPIRV_MODULE_H
#define CLCC_BACKEND_SPIRV_MODULE_H

#include "base/buf.h"

/* The translator passes on some things that LLVM allows and SPIR-V 1.2 does not, and loses a rule
 * of OpenCL C. module.c describes each. */
void module_mend(struct buf *module);

/* The next two take a valid module. */

/* Adds the names of the functions and variables that it uses and does not define, as words. */
void module_list_imports(struct span bytes, struct buf *names);

/* Adds a word NAME=1 for each device macro that stands for something optional which it uses. */
void module_list_needs(struct span bytes, struct buf *assumes);

#endif
