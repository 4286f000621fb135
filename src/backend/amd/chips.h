/* What is known of AMD's GPUs without asking comgr. */
#ifndef CLCC_BACKEND_AMD_CHIPS_H
#define CLCC_BACKEND_AMD_CHIPS_H

#include "backend/backend.h"

extern const struct architecture amd_architectures[];

/* What several chips have in common. A figure that is not known is 0. A core has four SIMD units.
 * It is a compute unit up to gfx9, and a pair of them from gfx10 on. */
struct amd_design {
    const char *const *chips; /* patterns */
    uint32_t local_kib;       /* of a work-group */
    uint32_t core_local_kib;
    uint32_t waves;         /* of a SIMD unit */
    uint32_t registers;     /* of a SIMD unit, for each lane of a wave of 64 */
    uint32_t register_unit; /* such a wave gets a multiple of this */
    bool lacks_images;
};

/* `chip` is a name such as gfx1030. For an unknown one, all figures are 0. */
const struct amd_design *amd_design_of(const char *chip);

#endif
