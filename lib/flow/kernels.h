/* Asking the driver about a program's kernels. store/kernels.h reads the record that results. */
#ifndef CLCC_FLOW_KERNELS_H
#define CLCC_FLOW_KERNELS_H

#include "vendor/vendor.h"

struct built_program {
    cl_context context;
    cl_program program;
    cl_device_id device;
    cl_device_id first_device; /* the first of those that the program was built for */
    const struct vendor *vendor;
    struct span binary; /* empty if it was not taken */
    bool names_only;    /* no kernel is to be made */
    /* The binary may be loaded, if that is the only way to learn the arguments. An application does
     * not take that risk: PoCL can abort in a load while another process builds the same source. */
    bool may_reload;
};

/* Appends a "kernel" field for each kernel. What the driver will not tell is left out. */
void kernels_describe(struct buf *record, const struct built_program *built);

/* Whether `program` answers queries about the arguments of the kernels that `record` describes. */
bool kernels_tell_arguments(cl_program program, struct span record);

#endif
