/* `clcc doctor --thorough` proves that a hit is as good as a source build, on the user's own
 * device.
 *
 * Each check runs one exercise (exercises.h) several times, each time in a new child: without clcc,
 * under the layer on an empty cache, and again once the entries are finished. Every run must give
 * the answers of the first. */
#ifndef CLCC_DOCTOR_THOROUGH_H
#define CLCC_DOCTOR_THOROUGH_H

#include "cli/tool.h"
#include "machine/devices.h"

struct thorough_options {
    text_list devices;   /* the -d values */
    text_list checks;    /* names; none means all */
    uint64_t timeout_ns; /* for each run */
};

/* Prints the findings, and returns the tool's status. Call it before the first OpenCL call. */
enum exit_status check_thoroughly(const struct thorough_options *options);

#endif
