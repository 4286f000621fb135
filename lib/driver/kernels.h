/* Descriptions of a program's kernels: the record that an entry keeps in its KERN section.
 * docs/format.md lists the fields. */
#ifndef CLCC_DRIVER_KERNELS_H
#define CLCC_DRIVER_KERNELS_H

#include "driver/vendor.h"

struct built_program {
    cl_context context;
    cl_program program; /* built from source */
    cl_device_id device;
    cl_device_id first_device; /* of those that the program was built for */
    const struct vendor *vendor;
    struct span binary; /* empty if it was not taken */
    bool names_only;    /* make no kernel */
    /* Load the binary, if only that tells the arguments. PoCL can abort at a load while another
     * process builds the same source, which names for `show` are not worth in an application. */
    bool may_reload;
};

/* Appends a "kernel" field for each. What the driver will not tell is left out. */
void kernels_describe(struct buf *record, const struct built_program *built);

/* Sets the list, which may be NULL, to the local sizes for which every kernel is finished; returns
 * the number of kernels. */
uint64_t kernels_summarize(struct span record, struct buf *local_sizes);

/* Whether the record has names only. */
bool kernels_are_undescribed(struct span record);

/* The description of one kernel; empty if there is none of that name. */
struct span kernels_find(struct span record, const char *name);

/* Whether `program` tells the arguments of the kernels that `record` describes. */
bool kernels_tell_arguments(cl_program program, struct span record);

#endif
