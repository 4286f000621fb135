/* Intel's GPUs have two formats of binary. Their disassembler, libiga, comes with the compiler. */

#include "backend/inspector.h"
#include "backend/intel/patch_tokens.h"
#include "backend/intel/zebin.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"
#include "os/tool/library.h"
#include "vendor/intel.h"

/* From iga.h. */
struct iga_context_options {
    size_t size;
    uint32_t generation;
};

struct iga_disassemble_options {
    uint32_t size;
    uint32_t flags[4];
};

static struct {
    int (*iga_context_create)(const struct iga_context_options *options, void **context);
    int (*iga_context_disassemble)(void *context, const struct iga_disassemble_options *options,
                                   const void *code, uint32_t size, void *name_label, void *data,
                                   char **text);
    int (*iga_context_release)(void *context);
} iga;

static bool load(struct error *why)
{
    void *library = library_open("libiga64.so.2", BIND_WHEN_USED, NULL);
    library = library ? library : library_open("libiga64.so.1", BIND_WHEN_USED, NULL);
#define FIND(name) (iga.name = (__typeof__(iga.name))library_symbol(library, #name, why))
    return library ? FIND(iga_context_create) && FIND(iga_context_disassemble) &&
                         FIND(iga_context_release)
                   : fail(why, FAULT_ABSENT,
                          "libiga64 was not found: install Intel's graphics compiler (Debian 12: "
                          "libigc1)");
}

static uint32_t generation_of(const struct entry_content *entry)
{
    const struct {
        uint32_t generation;
        const char *const *architectures;
    } all[] = {
        {0x80000, NAME_LIST("intel:bdw")},
        {0x90000, NAME_LIST("intel:skl", "intel:kbl", "intel:cfl", "intel:apl", "intel:glk")},
        {0xb0000, NAME_LIST("intel:icllp", "intel:ehl")},
        {0x1000000, NAME_LIST("intel:tgllp", "intel:rkl", "intel:adl-*", "intel:dg1")},
        {0x1000002, NAME_LIST("intel:acm-*", "intel:mtl-*", "intel:arl-*")},
        {0x1000004, NAME_LIST("intel:pvc")},
        {0x2000000, NAME_LIST("intel:lnl-*", "intel:bmg-*")},
        {0x3000000, NAME_LIST("intel:ptl-*")},
    };
    struct span name = record_get(entry->section[SECTION_META], "architecture");
    if (name.size == 0)
        name = span_of(intel_gpu_architecture(&tool.arena, NULL, entry->section[SECTION_TARGET]));
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (span_matches(name, all[i].architectures))
            return all[i].generation;
    return 0;
}

static token_kernels code_of(const struct entry_content *entry)
{
    const struct span binary = entry->section[SECTION_BINARY];
    token_kernels kernels = patch_tokens_read(binary);
    struct cursor cursor = {.rest = kernels.count ? span_of("") : entry->section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);)
        TOOL_PUSH(&kernels, (struct token_kernel){
                                record_get(kernel, "name"),
                                .code = elf_find_function(binary, record_text(kernel, "name"))});
    return kernels;
}

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    const struct iga_context_options machine = {sizeof machine, generation_of(entry)};
    const struct iga_disassemble_options options = {.size = sizeof options};
    const token_kernels kernels = code_of(entry);
    void *context = NULL;
    if (!load(why))
        return false;
    if (!machine.generation || iga.iga_context_create(&machine, &context) != 0)
        return fail(why, FAULT_INVALID, "Intel's disassembler does not know this chip");
    int status = 0;
    VEC_EACH(kernel, &kernels) {
        char *listing = NULL;
        status |= iga.iga_context_disassemble(context, &options, kernel->code.data,
                                              (uint32_t)kernel->code.size, NULL, NULL, &listing);
        buf_printf(text, "// %.*s\n%s\n", SPAN_ARG(kernel->name), listing ? listing : "");
    }
    iga.iga_context_release(context);
    return status == 0 ||
           fail(why, FAULT_INVALID, "Intel's disassembler failed with error %d", status);
}

static struct span intermediate(struct span binary)
{
    const struct span module = elf_find_section(binary, ".spv");
    return module.size ? module : elf_find_section(binary, "SPIRV Object");
}

static void measure(const struct entry_content *entry, struct buf *kernels)
{
    const token_kernels old = patch_tokens_read(entry->section[SECTION_BINARY]);
    zebin_describe(entry->section[SECTION_BINARY], kernels);
    VEC_EACH(each, &old) {
        struct buf kernel = {0};
        record_add(&kernel, "name", each->name);
        record_add_number(&kernel, "registers", each->registers);
        record_add_number(&kernel, "spills", each->scratch);
        record_add_number(&kernel, "simd-width", each->simd_width);
        record_add_number(&kernel, "code-size", each->code.size);
        record_add(kernels, "kernel", tool_keep(&kernel));
    }
}

const struct inspector inspector_intel_gpu = {"intel-gpu", disassemble, intermediate, measure};
