/* The binary of Intel's runtime for CPUs is an ELF file, with the bitcode in one section and an
 * object file in another. */

#include "backend/inspector.h"
#include "backend/objdump.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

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

const struct inspector inspector_intel_cpu = {"intel-cpu", disassemble, intermediate, measure};
