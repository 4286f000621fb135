/* What is known of Intel's GPUs without asking ocloc. */
#ifndef CLCC_BACKEND_INTEL_CHIPS_H
#define CLCC_BACKEND_INTEL_CHIPS_H

#include "backend/backend.h"

extern const struct architecture intel_architectures[];

/* What several architectures have in common. A figure that is not known is 0. */
struct intel_design {
    const char *const *architectures; /* patterns */
    uint32_t disassembler;            /* its number in libiga */
    uint32_t largest_group;
    uint32_t local_kib;      /* of a work-group */
    uint32_t core_local_kib; /* of a subslice, which later designs call an Xe core */
    uint32_t engines;        /* in a subslice */
    uint32_t threads;        /* of an engine */
    uint32_t subslices;      /* of the largest chip */
    unsigned traits;         /* private to chips.c */
};

/* For an unknown architecture, all its figures are 0. */
const struct intel_design *intel_design_of(const char *architecture);

/* An ocloc from before 2023 cannot be asked for these, and tells its compiler other extensions than
 * the driver does. They give the lists of driver 22.43, as words. */
const char *intel_old_extensions(const struct intel_design *design);
const char *intel_old_features(const struct intel_design *design);

#endif
