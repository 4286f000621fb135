/* All that went into a key, in one form for a stored build and for one that is only planned. */
#ifndef CLCC_EXPLAIN_INPUTS_H
#define CLCC_EXPLAIN_INPUTS_H

#include "build/build.h"
#include "catalog.h"

struct inputs {
    struct digest key;
    struct meta meta;
    struct span source; /* empty where it was not kept */
    /* Records, as in the entry's sections of these names. */
    struct span key_fields;
    struct span target;
    struct span includes;
    struct span kernels;
};

struct inputs inputs_of_stored(const struct stored *stored);
struct inputs inputs_of_build(const struct build *build, const struct result *result);

/* Appends a sentence for each way in which `now` differs from `then`. */
void compare_inputs(const struct inputs *now, const struct inputs *then, text_list *differences);

/* The part of that which is about headers, for keys that differ in them. */
void compare_includes(const struct inputs *now, const struct inputs *then, text_list *differences);

/* Of the entries that are older than `now` and of the same program, the one that differs least,
 * and how. NULL when there is none. */
const struct stored *find_nearest(const struct inputs *now, const stored_list *entries,
                                  text_list *differences);

#endif
