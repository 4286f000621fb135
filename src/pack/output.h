/* Where a pack goes: the options that `build` and `pack` share, and the files that they name. */
#ifndef CLCC_PACK_OUTPUT_H
#define CLCC_PACK_OUTPUT_H

#include "cli/arguments.h"
#include "cli/json.h"
#include "cli/tool.h"
#include "pack/packer.h"

enum {
    OPTION_STRIP_SOURCE = OPTION_OWN + 100,
    OPTION_C_ARRAY
};

#define OUTPUT_LETTERS "o:"
#define OUTPUT_OPTIONS                                                                             \
    {"output", required_argument, NULL, 'o'},                                                      \
        {"strip-source", no_argument, NULL, OPTION_STRIP_SOURCE},                                  \
    {                                                                                              \
        "c-array", required_argument, NULL, OPTION_C_ARRAY                                         \
    }

#define OUTPUT_HELP                                                                                \
    "  -o, --output PACK      write the entries to a pack\n"                                       \
    "  --strip-source         leave out all source and header text, and the logs\n"                \
    "  --c-array SYMBOL       also write PACK.c and PACK.h, which link the pack into a program;\n" \
    "                         with -o NAME.c, write only that and NAME.h\n"

struct output {
    const char *path; /* NULL: no pack is wanted */
    const char *symbol;
    struct packer packer;
};

/* Takes one of the options above. False if it is none of them. */
bool output_take(struct output *output, int option);

/* Exits if the options do not go together, or would overwrite a file that is not clcc's own. */
void output_check(const struct output *output);

/* Exits if a pack is wanted of a target that makes no code. */
void output_check_target(const struct output *output, const char *architecture);

/* Once, before any work: makes that check, and gives the packer the pack that is to be replaced. */
void output_begin(struct output *output);

/* Writes the files, each whole or not at all, and reports: into `document` unless that is NULL,
 * else to `stream` unless that is NULL too. */
void output_write(struct output *output, json_t *document, FILE *stream);

#endif
