/* The inputs of a link. Its key needs only theirs, so they become programs only if the linker must
 * run: by loading an object's binary, or else by compiling it. */
#ifndef CLCC_BUILD_LINK_H
#define CLCC_BUILD_LINK_H

#include "build/build.h"

/* An input on one target. */
struct link_part {
    struct digest target;
    struct digest key;  /* of the step that made it, or of its binary where clcc did not see that */
    struct span binary; /* may be empty */
};

struct link_input {
    const struct build *made_by; /* its results stand for the parts; or NULL */
    VEC(struct link_part) parts;
    cl_program program; /* NULL until it is needed, and released by build_free */
    struct build *unit; /* the link's own compile step, which is run when needed; or NULL */
    /* Gives a reference to the real object, where a binary is refused or will not do. May be NULL.
     */
    cl_program (*compile)(void *data);
    void *data;
};

/* For build_plan: plans the recipe's units as its inputs. */
cl_int link_plan_units(struct build *build, struct device_list devices,
                       struct header_table *headers);

/* False, with the cause, when some input's key does not say what it is. */
bool link_inputs_are_known(const struct build *build, struct cause *cause);

/* An "input" field for each. */
void link_write_key(struct buf *fields, const struct build *build, const struct result *result);

/* Runs the linker. A program may come back after a failure too, for its logs. */
cl_program link_run(struct build *build, cl_context context, struct device_list devices,
                    const char *options, cl_int *status);

/* An input that clcc did not see being made, for the devices of a link. It takes a reference.
 * `given` holds a binary per device, where they are known; else it is NULL. */
bool link_input_of_program(struct link_input *input, struct arena *arena, cl_program program,
                           const struct span *given, struct device_list devices,
                           const struct cache *cache);

/* An "input" record for each, of "key" and "binary", from which a worker can link again. False
 * when a binary is not at hand. */
bool link_write_inputs(struct buf *record, const struct build *build, const struct result *result);
void link_read_inputs(struct span record, struct digest target, struct arena *arena,
                      struct recipe *recipe);

/* After a failure: adds to the result's cause what the driver's log does not say. */
void link_explain(const struct build *build, struct result *result);

/* Puts the units' logs before each result's own. */
void link_join_logs(struct build *build);

/* For build_free. */
void link_release(struct build *build);

#endif
