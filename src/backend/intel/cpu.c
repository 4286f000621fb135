/* Other processors than this one, through Intel's runtime for CPUs. */

#include "backend/family.h"

static const struct architecture architectures[] = {
    {"intel-cpu:sse42", "processors without AVX", "corei7"},
    {"intel-cpu:avx", "Sandy Bridge and Ivy Bridge", "corei7-avx"},
    {"intel-cpu:avx2", "processors with AVX2 and without AVX-512", "core-avx2"},
    {"intel-cpu:avx512", "Xeon of Skylake to Cooper Lake", "skx"},
    {"intel-cpu:avx512-vbmi2", "Ice Lake, Tiger Lake, Zen 4 and later", "icelake-client"},
    {"intel-cpu:amx", "Sapphire Rapids and Emerald Rapids", "sapphirerapids"},
    {"intel-cpu:amx-fp16", "Granite Rapids", "graniterapids"},
    {0},
};

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    return family_use_driver("intel-cpu", architecture->name, record, driver, why);
}

const struct family family_intel_cpu = {
    .vendor = "intel-cpu",
    .architectures = architectures,
    .needs = "install Intel's runtime for CPUs (Intel's own packages: intel-oneapi-runtime-opencl)",
    .variable = "CL_CONFIG_CPU_TARGET_ARCH",
    .describe = describe,
};
