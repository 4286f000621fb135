/* What can be said of the condition of an #if without knowing the driver's macros.
 *
 * It knows small decimal numbers, `defined`, `!`, `&&`, `||` and parentheses. The only thing that
 * it ever knows of a name is that nothing defines it. Any other condition is unknown. */
#ifndef CLCC_KEY_CONDITION_H
#define CLCC_KEY_CONDITION_H

#include "key/macros.h"

enum truth {
    TRUTH_UNKNOWN,
    TRUTH_FALSE,
    TRUTH_TRUE,
};

/* Where a definition could come from. */
struct definers {
    const struct macros *in_sight;
    const char *const *of_driver; /* patterns, beyond those of macro_may_be_built_in; may be NULL */
    bool any;                     /* the driver or an option may define any name at all */
};

enum truth truth_not(enum truth truth);

/* `text` is the rest of the directive's line, without comments. The first is for #if, and the
 * second for #ifdef. */
enum truth condition_holds(struct span text, const struct definers *definers);
enum truth condition_is_defined(struct span text, const struct definers *definers);

#endif
