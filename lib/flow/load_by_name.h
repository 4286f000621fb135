/* Loading a program by name, from the packs of a cache. docs/format.md has the records.
 *
 * Start from a zeroed `struct packed`. The build's recipe may borrow from it, so free it after the
 * build. */
#ifndef CLCC_FLOW_LOAD_BY_NAME_H
#define CLCC_FLOW_LOAD_BY_NAME_H

#include "flow/build.h"

struct packed {
    struct arena arena;
    struct buf source; /* from the bundle, if that had to be compiled */
    struct buf headers;
    struct buf recipe;
};

struct packed_request {
    const char *name;
    const char *options;
    cl_context context;
    struct device_list devices;
};

/* Frees the build, then plans and runs it. If it cannot get as far as a run, it returns NULL and
 * sets `error`. Otherwise the build's results say what happened. */
cl_program packed_load(struct packed *packed, struct build *build, const struct cache *cache,
                       const struct packed_request *request, cl_int *status, struct error *error);

void packed_free(struct packed *packed);

#endif
