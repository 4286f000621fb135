/* Compiling later than the application asked for it.
 *
 * On a hit the driver compiles nothing, but a later call may need the real thing after all. By then
 * a header may have been edited or deleted, or the working directory may be another. So the step is
 * repeated only where that is proved to give what the entry holds. */
#ifndef CLCC_FLOW_REPEAT_H
#define CLCC_FLOW_REPEAT_H

#include "flow/build.h"

/* Repeats a build or a compile on `program`, or on a new program if that is NULL, and gives a
 * reference to the program. If the headers have changed, a new object can be compiled from the
 * copies of them that the scan holds. It gives NULL when that fails, or the result cannot be proved
 * equal. The caller must then use the stored binary. */
cl_program build_repeat(const struct build *build, cl_context context, cl_program program);

/* Whether build_repeat can use the build's scan. If not, the scan can be freed. */
bool build_repeat_needs_scan(const struct build *build);

#endif
