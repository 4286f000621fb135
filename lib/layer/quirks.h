/* How drivers differ in what only the layer must imitate: the life of a program that is built more
 * than once, and the answers to queries. */
#ifndef CLCC_LAYER_QUIRKS_H
#define CLCC_LAYER_QUIRKS_H

#include "target/target.h"

struct quirks {
    bool keeps_old_logs;           /* a rebuild adds its log to that of the earlier builds */
    bool failure_sticks;           /* after one failed build of a program, the next one fails too */
    bool skips_same_options;       /* it ignores a rebuild with the same options */
    bool compiles_unshared_only;   /* it compiles no program that has a second reference */
    bool vague_index_error;        /* a bad argument index gives CL_INVALID_VALUE */
    bool lists_built_devices_only; /* a build for some devices drops the others from the program */
    bool load_changes_options;     /* a loaded program reports other options than it was given */
    bool lists_built_binaries_only; /* it keeps the others, but lists no binaries for them */
};

struct quirks quirks_of(const struct target *target);

#endif
