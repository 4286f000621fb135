/* Other processors than this one, through a PoCL that was built for many, as distributions do. */

#include "backend/family.h"

static const struct architecture architectures[] = {
    {"pocl:sse2", "any x86-64 processor that has none of the later levels", "sse2"},
    {"pocl:ssse3", "Core 2", "ssse3"},
    {"pocl:sse41", "Penryn to Westmere", "sse41"},
    {"pocl:avx", "Sandy Bridge", "avx"},
    {"pocl:avx_f16c", "Ivy Bridge", "avx_f16c"},
    {"pocl:avx_fma4", "Bulldozer", "avx_fma4"},
    {"pocl:avx2", "processors with AVX2 and without AVX-512", "avx2"},
    {"pocl:avx512", "processors with AVX-512", "avx512"},
    {0},
};

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    /* PoCL ignores a level that it cannot run. */
    return family_use_driver("pocl", architecture->name, record, driver, why) &&
           (strcmp(device_target(*driver)->architecture, architecture->name) == 0 ||
            fail(why, FAULT_INVALID, "this PoCL does not compile for it on this processor"));
}

const struct family family_pocl = {
    .vendor = "pocl",
    .architectures = architectures,
    .needs = "install PoCL (Debian: pocl-opencl-icd)",
    .variable = "POCL_KERNELLIB_NAME",
    .describe = describe,
};
