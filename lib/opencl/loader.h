/* Fills the table of calls.h for the library and the tool. Neither links OpenCL, so both start on a
 * machine that has none. */
#ifndef CLCC_OPENCL_LOADER_H
#define CLCC_OPENCL_LOADER_H

#include "base/error.h"
#include "os/loaded.h"

/* Takes the calls of the OpenCL that this process has, unless the table is filled already. It loads
 * nothing, and keeps loaded the library that it has chosen. After false, it may be tried again. */
bool opencl_find(void);

/* Takes the calls from `lookup`, in the place of any earlier ones. No other thread may be using the
 * table. If a call is missing, the error names it, and the table stays as it was. */
bool opencl_take(function_lookup lookup, void *library, struct error *error);

#endif
