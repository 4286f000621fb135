/* Building many files for many devices: look-ups here, compiles in the pool's workers. */
#ifndef CLCC_BATCH_H
#define CLCC_BATCH_H

#include "request.h"

struct batch_options {
    const struct request *request;
    const device_choice *devices;
    const char *local_sizes; /* see driver/variants.h */
    bool force;
    size_t jobs;
    uint64_t timeout_ns;

    /* Called once per file, as soon as all its results are in, or with `error` if it cannot be
     * read. The file is freed afterwards. */
    void (*finished)(const struct planned_file *file, const struct error *error, void *data);
    void *data;
};

/* Whether the compiler is better not started: nothing could be stored, and it might never end. */
bool build_is_hopeless(const struct build *build);

void batch_run(const struct batch_options *options, char *const *paths, size_t count);

#endif
