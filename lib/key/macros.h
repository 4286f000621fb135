/* Works out every header that a computed include could name.
 *
 * The scanner ignores #if and #undef, so at any include a macro may have any of the definitions
 * in sight, or none. The operand is expanded once for each such choice among the macros that it
 * reaches. A zeroed `struct macros` with its arena set is ready. */
#ifndef CLCC_KEY_MACROS_H
#define CLCC_KEY_MACROS_H

#include "base/cause.h"
#include "base/map.h"
#include "key/lexer.h"

struct macros {
    struct arena *arena;
    struct map by_name;
    size_t steps; /* work done so far, against MAX_MACRO_STEPS */
};

struct header_name {
    struct span name;
    enum include_form form;
    bool built; /* put together from tokens, any of which a driver might define itself */
};

typedef VEC(struct header_name) header_names;

/* `text` is what follows "#define", and must outlive `macros`. Only its first line is read. */
void macros_define(struct macros *macros, struct span text);

/* Whether any definition of that name has been given. */
bool macros_hold(const struct macros *macros, struct span name);

/* Whether OpenCL C or a compiler might define the name by itself. */
bool macro_may_be_built_in(struct span name);

/* Appends the distinct names. False when the operand depends on a macro that only the driver
 * knows, or passes a limit; the cause's text then says which. */
bool macros_expand(struct macros *macros, struct span operand, header_names *names,
                   struct cause *cause);

#endif
