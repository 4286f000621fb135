/* NVIDIA's binary is PTX, which is its assembly text too. The figures come from the entry's cubin.
 */

#include <stdlib.h>

#include "backend/inspector.h"
#include "base/cursor.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

enum {
    WARP_WIDTH = 32,
    STACK_ALIGNMENT = 16,
    /* A cubin's section .nv.info is a list of attributes. */
    FORMAT_WITH_SIZE = 4,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_REGISTERS = 0x2f,
};

static bool is_cubin(struct span binary)
{
    return span_starts(binary, "\177ELF");
}

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    const struct span binary = entry->section[SECTION_BINARY];
    if (!span_find(binary, "\n.target ") || is_cubin(binary))
        return fail(why, FAULT_ABSENT, "the driver's binary is not PTX");
    buf_add_text(text, arena_copy(&tool.arena, binary));
    return true;
}

static uint64_t attribute_of(struct span cubin, size_t symbol, uint64_t attribute)
{
    struct cursor cursor = {.rest = elf_find_section(cubin, ".nv.info")};
    while (cursor.rest.size && !cursor.failed) {
        const uint64_t format = cursor_number(&cursor, 1);
        const uint64_t kind = cursor_number(&cursor, 1);
        const uint64_t size = cursor_number(&cursor, 2);
        struct cursor value = {.rest =
                                   cursor_bytes(&cursor, format == FORMAT_WITH_SIZE ? size : 0)};
        if (kind == attribute && cursor_number(&value, 4) == symbol)
            return cursor_number(&value, 4);
    }
    return 0;
}

/* The size of the array in which the PTX keeps a kernel's private variables. */
static uint64_t declared_stack(const char *ptx, struct span kernel)
{
    const char *start = strstr(ptx, tool_printf(".entry %.*s(", SPAN_ARG(kernel)));
    const char *end = start ? strstr(start, "\n}") : NULL;
    const char *array = end ? span_find(span_between(start, end), "__local_depot") : NULL;
    const char *size = array ? strchr(array, '[') : NULL;
    return size ? strtoull(size + 1, NULL, 10) : 0;
}

/* A cubin does not tell spills apart. They are the part of the stack that the PTX has not asked
 * for. */
static void measure(const struct entry_content *entry, struct buf *kernels)
{
    const struct span binary = entry->section[SECTION_BINARY];
    const struct span cubin = is_cubin(binary) ? binary : entry->section[SECTION_MACHINE_CODE];
    const char *ptx = arena_copy(&tool.arena, binary);
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(cubin, i, &symbol); i++) {
        if (!symbol.is_function)
            continue;
        const uint64_t frame = attribute_of(cubin, i, ATTRIBUTE_FRAME_SIZE);
        const uint64_t declared = (declared_stack(ptx, symbol.name) + STACK_ALIGNMENT - 1) /
                                  STACK_ALIGNMENT * STACK_ALIGNMENT;
        struct buf kernel = {0};
        record_add(&kernel, "name", symbol.name);
        record_add_number(&kernel, "registers", attribute_of(cubin, i, ATTRIBUTE_REGISTERS));
        if (!is_cubin(binary) || frame == 0)
            record_add_number(&kernel, "spills", frame > declared ? frame - declared : 0);
        record_add_number(&kernel, "private-memory", frame);
        record_add_number(&kernel, "simd-width", WARP_WIDTH);
        record_add_number(&kernel, "code-size", symbol.bytes.size);
        record_add(kernels, "kernel", tool_keep(&kernel));
    }
}

const struct inspector inspector_nvidia = {"nvidia", disassemble, .measure = measure};
