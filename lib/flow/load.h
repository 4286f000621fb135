/* The stage of a build that gives the entries' binaries to the driver. */
#ifndef CLCC_FLOW_LOAD_H
#define CLCC_FLOW_LOAD_H

#include "flow/build.h"

/* One pass of a build through the driver. */
struct run {
    struct build *build;
    cl_context context;
    struct device_list all; /* the build's devices */
    cl_int status;
    bool needs_no_program; /* all entries were found, and the caller has no use for a program */
};

/* Loads the program for all devices. An entry that the driver refuses is passed over for the next.
 * This returns NULL if a binary is missing or will not do; the results then say what to compile. */
cl_program run_load(struct run *run);

/* Makes every result that has a binary uncached, so that the source must serve it. */
void forgo_binaries(struct build *build, const struct cause *cause);

#endif
