/* A project on this machine. Each of its targets becomes a column, with a device or with the reason
 * why there is none. Each item on each column that it is for is a lane. The lanes of files become
 * the parts of one batch, and those of commands are run one by one. */
#ifndef CLCC_PROJECT_GRID_H
#define CLCC_PROJECT_GRID_H

#include "build/batch.h"
#include "project/project.h"
#include "stand_in/host.h"

struct column {
    const char *name;
    const char *group; /* such as "amd:all", if that stands for this and others; else NULL */
    const char *word;  /* for a device that is present, the value that has named it */
    const struct device *device; /* NULL if there is an obstacle */
    const char *obstacle;
};

struct lane {
    const struct project_item *item;
    size_t column;
    const struct device *device;           /* a profile's has what the item requires */
    const char *obstacle;                  /* or NULL */
    const struct description *description; /* for a command */
};

struct grid {
    const struct project *project;
    VEC(struct column) columns;
    VEC(struct lane) lanes;
    text_list passed_over; /* architectures of a group that the installed compiler does not know */
    batch_parts parts;     /* the owner of each is its lane */
    device_choice devices;
    const struct device *real_device; /* that runs the commands' kernels */
};

enum grid_use {
    GRID_TO_CHECK,
    GRID_TO_BUILD, /* it leaves the profiles out, and exits at an obstacle */
};

struct grid *grid_make(const struct project *project, enum grid_use use);

/* For a tally that has old binaries. */
#define OLD_BINARIES                                                                               \
    "the application has loaded binaries from a cache of its own, which may not be those of "      \
    "today's sources; let the command delete that cache first"

/* Runs the lane's command under a stand-in, and compiles as the batch would. `built` and `data` are
 * as in struct host_options. The command reads no input. If `output` is not NULL, it gets all that
 * the command prints; otherwise that goes to stderr. */
struct tally *lane_run(const struct grid *grid, const struct lane *lane,
                       const struct batch_options *batch,
                       void (*built)(const struct build *build, void *data), void *data,
                       struct buf *output);

#endif
