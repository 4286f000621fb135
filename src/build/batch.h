/* Files as a source of tasks. This process plans them and looks them up, and each entry that is
 * missing or unfinished becomes a task. */
#ifndef CLCC_BUILD_BATCH_H
#define CLCC_BUILD_BATCH_H

#include "build/request.h"

struct batch;

/* Files that are built, or built and linked, with one request for some devices. */
struct batch_part {
    const struct request *request;
    const device_choice *devices;
    const char *const *paths;
    size_t count;
    void *owner; /* its planned files get this */
};

typedef VEC(struct batch_part) batch_parts;

struct batch_options {
    batch_parts parts;
    const device_choice *devices; /* those of all parts and programs */
    const char *local_sizes;      /* words such as "64,1,1" */
    bool force;
    size_t jobs;
    uint64_t timeout_ns;

    /* Called once per file of a part, as soon as all its results are in, or with `error` if it
     * cannot be read. The file is freed afterwards. */
    void (*finished)(const struct planned_file *file, const struct error *error, void *data);
    /* For programs that arrive while the batch runs; else both are NULL. The function gives them to
     * batch_add, and returns false when no more will come. It is called at once when that socket
     * has a connection waiting. */
    bool (*listen)(struct batch *batch, void *data);
    const int *listener;
    void *data;
};

/* Whether the compiler should not be started, since nothing could be stored and it might never end.
 */
bool build_is_hopeless(const struct build *build);

void batch_run(const struct batch_options *options);

/* Takes over a program that has been planned, in whatever working directory. */
void batch_add(struct batch *batch, struct planned_file file);

#endif
