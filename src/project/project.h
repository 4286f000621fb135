/* A project says which programs an application has, how it builds them, and for which targets.
 * `clcc check` and `clcc build` read it from clcc.yaml, which docs/checking.md describes.
 * Everything lives until the tool ends. */
#ifndef CLCC_PROJECT_PROJECT_H
#define CLCC_PROJECT_PROJECT_H

#include "build/request.h"

#define PROJECT_FILE "clcc.yaml"

#define PROJECT_HELP                                                                               \
    "  --project PATH         the project's file or its folder (default: " PROJECT_FILE ")\n"

struct placed_text {
    const char *text;
    const char *place; /* see struct tool */
};

typedef VEC(struct placed_text) placed_texts;

#define UNLIMITED UINT64_MAX

struct limits {
    uint64_t spills;
    uint64_t compile_ns;
};

struct target_options {
    const char *whom; /* a vendor or a target */
    const char *options;
};

/* One item of `programs`. It has either files or a command. */
struct project_item {
    uint64_t line;
    text_list files;
    const char *command; /* for the shell */
    struct request request;
    axis_list axes;
    VEC(struct target_options) options_for;
    text_list only;       /* vendors and targets; without any, it is for all */
    const char *required; /* as it follows a profile's name */
    struct limits limits;
};

struct project {
    const char *file;     /* NULL if the command line has given the files */
    placed_texts targets; /* architectures, groups of them, and values of -d */
    VEC(struct project_item) items;
};

/* Adds names that have commas between them. It exits at an architecture that is unknown. */
void project_add_targets(placed_texts *targets, struct placed_text names);

/* Exits if no project is named, and the working directory has none. */
void project_check_path(const char *path);

/* Reads the project, and makes its folder the working directory. `path` is the value of --project,
 * or NULL. The `chosen` targets, if there are any, take the place of the file's. It exits
 * at a mistake. */
struct project project_open(const char *path, const placed_texts *chosen);

/* A path from the command line, in a form that still holds after project_open. It may be NULL. */
const char *project_keep_path(const char *project_path, const char *path);

#endif
