/* The inputs of a link. The key of a link needs only the keys of its inputs, so an input becomes a
 * program only if the linker has to run. Its binary is loaded then, or else it is compiled.
 *
 * A portable object has no code. It only says that the source compiles, and what the log is, so
 * that an application can go on to a link that is portable too. If that link misses, it is
 * compiled. */
#ifndef CLCC_FLOW_LINK_H
#define CLCC_FLOW_LINK_H

#include "flow/build.h"

/* An input on one target. */
struct link_part {
    struct digest target;
    struct digest key;  /* of the build that made it or, if clcc did not see that, of its binary */
    struct span binary; /* may be empty */
};

struct link_input {
    const struct build *made_by; /* if not NULL, its results stand for the parts */
    VEC(struct link_part) parts;
    cl_program program; /* NULL until it is needed; build_free releases it */
    struct build *unit; /* the compile that the link itself has planned, or NULL */
    cl_int unit_status; /* how the run of that unit ended */
    uint64_t unit_ns;   /* and how long it took */
    /* Returns a reference to the compiled object, for when a binary is refused or will not do. It
     * returns NULL if the object can no longer be compiled. The function may be NULL. */
    cl_program (*compile)(void *data);
    void *data;
    bool is_lesser; /* the binary had to do, so the link may lack argument info or options */
};

/* Makes a unit, and returns a reference to its program. After a hit, that may be NULL. */
typedef cl_program unit_maker(struct build *unit, void *data, cl_int *status);

/* Call this before build_compile. A link's units are builds of their own, which may hit. The first
 * that fails ends the link. */
void link_make_units(struct build *build, unit_maker *make, void *data);

struct traits link_inherit_traits(const struct build *build);

/* Whether the inputs' binaries will not do, since they have lost compile options that the linker
 * needs, or since the driver cannot load them. */
bool link_needs_sources(const struct build *build);

/* Returns false, with the cause, if the key of some input does not say what that input is. */
bool link_inputs_are_known(const struct build *build, struct cause *cause);

/* Adds an "input" field for each input. */
void link_write_key(struct buf *fields, const struct build *build, const struct target *target);

/* The same with the ids of the inputs' recipes. It returns false if one is not known. */
bool link_write_recipe_ids(struct buf *fields, const struct build *build);

/* Makes a program from the input's binaries. */
cl_program link_load_input(struct build *build, const struct link_input *input, cl_context context,
                           struct device_list devices, cl_int *status);

/* Fills in an input that clcc did not see being made, and takes a reference to the program. `given`
 * has a binary for each device, or is NULL if the driver must be asked for them. */
bool link_input_of_program(struct link_input *input, struct arena *arena, cl_program program,
                           const struct span *given, struct device_list devices,
                           const struct cache *cache);

/* These carry an "input" record, with a "key" and a "binary", for each input, so that the worker
 * can link again. Writing fails if a binary is not at hand. */
bool link_write_inputs(struct buf *record, const struct build *build, const struct result *result);
void link_read_inputs(struct span record, struct digest target, struct arena *arena,
                      struct build_request *request);

/* After a failure, adds to the result's cause what the driver's log does not say. */
void link_explain(const struct build *build, struct result *result);

#endif
