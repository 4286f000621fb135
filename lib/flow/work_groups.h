/* Uneven work-groups: since OpenCL C 2.0, a launch's global size need not be a multiple of its
 * local size. Some drivers decide whether a program allows that from its options and not from its
 * code, so a loaded program could differ from the one that was built. These functions prevent that.
 */
#ifndef CLCC_FLOW_WORK_GROUPS_H
#define CLCC_FLOW_WORK_GROUPS_H

#include "flow/build.h"

/* Sets the two traits about work-groups from the options of a build or a compile. */
void work_groups_read_options(const struct options *options, struct traits *traits);

/* False, with the cause, when a load might lose the rule and there is no known way to keep it. */
bool work_groups_can_be_kept(const struct build *build, struct cause *cause);

/* What must be added to the options of a load; NULL as a rule. */
const char *work_groups_load_option(const struct build *build);

/* Writes the rule into a linked program's binary, where the driver reads it from there. The binary
 * is left empty if that fails. */
void work_groups_mark_binary(const struct build *build, struct buf *binary);

/* After a link, whose inputs may have been loaded and so have lost the rule: gives a program that
 * has it, in exchange for the linked one, and sets the build's `is_reloaded`. */
cl_program work_groups_restore(struct build *build, cl_context context, cl_program linked,
                               struct device_list devices);

#endif
