/* Other processors than this one, through Intel's runtime for CPUs. */
#include "backend/backend.h"
#include "backend/subprocess.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

static const struct architecture architectures[] = {
    {"intel-cpu:sse42", "processors without AVX", .setting = "corei7"},
    {"intel-cpu:avx", "Sandy Bridge and Ivy Bridge", .setting = "corei7-avx"},
    {"intel-cpu:avx2", "processors with AVX2 and without AVX-512", .setting = "core-avx2"},
    {"intel-cpu:avx512", "Xeon of Skylake to Cooper Lake", .setting = "skx"},
    {"intel-cpu:avx512-vbmi2", "Ice Lake, Tiger Lake, Zen 4 and later",
     .setting = "icelake-client"},
    {"intel-cpu:amx", "Sapphire Rapids and Emerald Rapids", .setting = "sapphirerapids"},
    {"intel-cpu:amx-fp16", "Granite Rapids", .setting = "graniterapids"},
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

/* ---- Looking inside ----
 *
 * The binary of Intel's runtime for CPUs is an ELF file, with the bitcode in one section and an
 * object file in another. */

static struct span object_of(const struct entry_content *entry)
{
    return elf_find_section(entry->section[SECTION_BINARY], ".ocl.obj");
}

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    return object_of(entry).size
               ? objdump_disassemble(object_of(entry), text, why)
               : fail(why, FAULT_ABSENT, "the driver's binary has no machine code");
}

static struct span intermediate(struct span binary)
{
    return elf_find_section(binary, ".ocl.ir");
}

static void measure(const struct entry_content *entry, struct buf *kernels)
{
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(object_of(entry), i, &symbol); i++) {
        struct buf kernel = {0};
        if (!symbol.is_function)
            continue;
        record_add(&kernel, "name", symbol.name);
        record_add_number(&kernel, "code-size", symbol.bytes.size);
        record_add(kernels, "kernel", tool_keep(&kernel));
    }
}

const struct inspector inspector_intel_cpu = {"intel-cpu", .disassemble = disassemble, intermediate,
                                              measure};
