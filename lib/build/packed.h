/* Loading a program by name, from the packs of a cache. docs/format.md has the records.
 *
 * Start from a zeroed one. The build's recipe may borrow from it, so free it after the build. */
#ifndef CLCC_BUILD_PACKED_H
#define CLCC_BUILD_PACKED_H

#include "build/build.h"

struct packed {
    struct arena arena;
    struct buf source; /* the bundle's, if it came to that */
    struct buf headers;
    struct buf recipe;
};

struct packed_request {
    const char *name;
    const char *options;
    cl_context context;
    struct device_list devices;
};

/* Plans and runs the build, which it frees first. NULL with `error` set when it did not come to a
 * build, which has its own outcomes otherwise. */
cl_program packed_load(struct packed *packed, struct build *build, const struct cache *cache,
                       const struct packed_request *request, cl_int *status, struct error *error);

void packed_free(struct packed *packed);

#endif
