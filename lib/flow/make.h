/* From source to entry: compiling, having the binary taken by the right process, and storing it. */
#ifndef CLCC_FLOW_MAKE_H
#define CLCC_FLOW_MAKE_H

#include "flow/load.h"
#include "flow/route.h"

/* Returns the program for `devices`, or NULL if the build fails. Their results are stored, or are
 * left to the worker. */
cl_program run_make(struct run *run, struct device_list devices, struct route route);

#endif
