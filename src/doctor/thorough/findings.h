/* Printing what `clcc doctor --thorough` has found, as text or as JSON. The result is meant for a
 * public bug report, so it names no folder.
 *
 * Call findings_begin, then findings_device and findings_add for each device, and findings_end. */
#ifndef CLCC_DOCTOR_THOROUGH_FINDINGS_H
#define CLCC_DOCTOR_THOROUGH_FINDINGS_H

#include "cli/tool.h"
#include "machine/devices.h"

enum finding {
    FINDING_OK,
    FINDING_SKIPPED,
    FINDING_FAILED,
    FINDING_COUNT
};

void findings_begin(void);
void findings_device(const struct device *device);

/* `finish` says how far the entries were finished, in the words of `clcc show --json`. */
void findings_add(const char *check, enum finding finding, const char *text, const char *finish);

/* Prints the sum, and returns the tool's status. */
enum exit_status findings_end(void);

#endif
