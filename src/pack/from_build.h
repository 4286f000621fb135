/* `clcc build -o`: from the files just built to a pack and its dependency file. */
#ifndef CLCC_PACK_FROM_BUILD_H
#define CLCC_PACK_FROM_BUILD_H

#include "base/map.h"
#include "build/request.h"
#include "pack/output.h"

/* ---- Dependency files ----
 *
 * Dependency files, as make and ninja read them. Each file also gets an empty rule, so that
 * deleting one rebuilds the pack and does not stop the build. */

struct depfile {
    struct map seen;
    VEC(const char *) files;
};

/* ---- The pack ---- */

struct build_output {
    struct output output;
    bool source_only;
    bool wants_depfile;
    const char *depfile_path; /* NULL: the pack's, with .d for its suffix */
    struct depfile depfile;
};

/* -MD, -MMD, -MP and -MF, which arrive as -M. */
void build_output_take_depfile(struct build_output *output, int argc, char **argv);

/* output_check, and the rest. */
void build_output_check(struct build_output *output);

/* Each is false, after saying why, for a file that cannot be packed. */
bool build_output_add(struct build_output *output, const struct planned_file *file);
bool build_output_add_source(struct build_output *output, char *const *paths, size_t count,
                             const struct request *request);

void build_output_write(struct build_output *output, json_t *document, bool quiet);

#endif
