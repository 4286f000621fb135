/* All that went into a key, in one form for a stored build and for one that is only planned. */
#ifndef CLCC_EXPLAIN_COMPARE_H
#define CLCC_EXPLAIN_COMPARE_H

#include "catalog/catalog.h"
#include "flow/build.h"

struct inputs {
    struct digest key;
    struct meta meta;
    struct span source;       /* empty where it was not kept */
    const char *kernel_names; /* NULL for a build that is only planned */
    /* Records, as in the entry's sections of these names. */
    struct span key_fields;
    struct span target;
    struct span includes;
    struct span headers;
    struct span embedded; /* as in a recipe */
};

struct inputs inputs_of_stored(const struct stored *stored);
struct inputs inputs_of_build(const struct build *build, const struct result *result);

struct difference {
    const char *sentence;
    /* For a file whose text has changed, if both texts were kept. Otherwise `file` is NULL. */
    const char *file;
    struct span before;
    struct span after;
};

typedef VEC(struct difference) difference_list;

/* Both append a difference, unless the list has that sentence. A text that was not kept has NULL
 * for its data. */
void say(difference_list *differences, const char *sentence);

/* Whether the entry is a portable one of the build's vendor. Its target is then no difference, and
 * the search itself says if the architecture is the wrong one. */
bool might_serve(const struct meta *entry, const struct meta *build);

/* Appends a difference for each way in which `now` differs from `then`. */
void compare_inputs(const struct inputs *now, const struct inputs *then,
                    difference_list *differences);

#endif
