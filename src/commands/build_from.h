/* `clcc build --from`, which compiles recordings instead of files. */
#ifndef CLCC_COMMANDS_BUILD_FROM_H
#define CLCC_COMMANDS_BUILD_FROM_H

#include "build/batch.h"
#include "pack/output.h"

struct from_options {
    text_list places;        /* packs and cache folders */
    const char *application; /* NULL for all */
    bool quiet;
    bool verbose;
};

/* Exits unless the place is a pack or a cache folder. */
void build_from_check(const char *place);

/* Compiles, prints the results, and writes the pack if one is wanted. */
enum exit_status build_from(const struct from_options *options, const struct batch_options *batch,
                            struct output *output);

#endif
