/* AMD's binary is a code object, which has only machine code and notes. An object has bitcode. */

#include "backend/inspector.h"
#include "backend/amd/code_object.h"
#include "backend/amd/comgr.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    const char *name = strstr(record_text(entry->section[SECTION_META], "device"), "gfx");
    if (!name)
        return fail(why, FAULT_INVALID, "its chip is not known");
    if (!comgr_load(NULL))
        return fail(why, FAULT_ABSENT, "libamd_comgr was not found (see 'clcc targets')");
    const char *chip = tool_printf("%.*s", (int)strcspn(name, ":+ "), name);
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(entry->section[SECTION_BINARY], i, &symbol); i++) {
        if (!symbol.is_function)
            continue;
        buf_printf(text, "%s%.*s:\n", text->size ? "\n" : "", SPAN_ARG(symbol.name));
        if (!comgr_disassemble(chip, symbol.bytes, text))
            return fail(why, FAULT_INVALID, "AMD's disassembler does not know %s", chip);
    }
    return true;
}

static struct span intermediate(struct span binary)
{
    return elf_find_section(binary, ".llvmir");
}

static void measure(const struct entry_content *entry, struct buf *kernels)
{
    if (comgr_load(NULL))
        code_object_describe(entry->section[SECTION_BINARY], kernels);
}

const struct inspector inspector_amd = {"amd", disassemble, intermediate, measure};
