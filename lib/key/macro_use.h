/* Tells whether a compiler could ever expand a name, given all the text that it can act on.
 *
 * A name is in use if it stands anywhere but in a #define, or in the definition of a macro that is
 * in use. A macro is also in use if the driver's own headers might mention it, or if ## could put
 * its name together from names that are in use. A zeroed `struct macro_use` with its arena set is
 * ready. The texts must outlive it. */
#ifndef CLCC_KEY_MACRO_USE_H
#define CLCC_KEY_MACRO_USE_H

#include "key/live_text.h"

struct macro_use {
    struct arena *arena;
    struct map used;              /* name -> anything */
    VEC(struct span) definitions; /* what follows "#define", of macros not known to be in use */
};

/* Every name in the text is in use. */
void macro_use_add_names(struct macro_use *use, struct span text);

void macro_use_add_file(struct macro_use *use, struct live_text live);

/* Call it after the last text has been added. False if that takes too long; any name may then be in
 * use. `of_driver` has patterns for the driver's own macros, or is NULL. */
bool macro_use_settle(struct macro_use *use, const char *const *of_driver);

bool macro_is_in_use(const struct macro_use *use, struct span name);

/* Whether the name is a row of shorter names in use, and of digits, which macros such as __LINE__
 * give. */
bool macro_can_be_pasted(const struct macro_use *use, struct span name);

#endif
