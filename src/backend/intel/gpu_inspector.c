/* Intel's GPUs have two formats of binary. Their disassembler, libiga, comes with the compiler. */
#include "backend/backend.h"
#include "backend/intel/zebin.h"
#include "base/cursor.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"
#include "os/tool/library.h"
#include "vendor/intel.h"

/* ---- Patch tokens ----
 *
 * The format that Intel's GPU driver had before zebin. Each kernel has its code, and a list of
 * tokens that describe it. */

struct token_kernel {
    struct span name;
    struct span code;
    uint64_t simd_width;
    uint64_t registers;
    uint64_t scratch; /* bytes for each thread */
};

typedef VEC(struct token_kernel) token_kernels;

/* From the compiler's patch_list.h. A token is a row of 32-bit words, of which the first two are
 * its kind and its size. */
enum {
    TOKEN_SCRATCH = 18,
    WORD_OF_SCRATCH_SIZE = 3,
    TOKEN_ENVIRONMENT = 23,
    WORD_OF_SIMD_WIDTH = 5,
    WORD_OF_REGISTERS = 22,
};

static uint64_t word_at(struct span bytes, size_t index)
{
    struct cursor cursor = {.rest = bytes};
    cursor_bytes(&cursor, 4 * index);
    return cursor_number(&cursor, 4);
}

static void read_tokens(struct span tokens, struct token_kernel *kernel)
{
    for (struct cursor cursor = {.rest = tokens}; !cursor.failed && word_at(cursor.rest, 1);) {
        const struct span token = cursor_bytes(&cursor, word_at(cursor.rest, 1));
        if (word_at(token, 0) == TOKEN_SCRATCH)
            kernel->scratch = word_at(token, WORD_OF_SCRATCH_SIZE);
        if (word_at(token, 0) != TOKEN_ENVIRONMENT)
            continue;
        kernel->simd_width = word_at(token, WORD_OF_SIMD_WIDTH);
        kernel->registers = word_at(token, WORD_OF_REGISTERS);
    }
}

/* The list is in the tool's arena. It is empty for a binary of another format. */
static token_kernels patch_tokens_read(struct span binary)
{
    enum {
        PROGRAM_HEADER_SIZE = 28,
        WORD_OF_KERNEL_COUNT = 4,
        WORD_OF_PROGRAM_TOKENS = 6,
        KERNEL_HEADER_SIZE = 40,
    };
    /* The words of a kernel's header that give the sizes of its parts. */
    enum {
        NAME = 3,
        TOKENS,
        PADDED_CODE,
        GENERAL_STATE,
        DYNAMIC_STATE,
        SURFACE_STATE,
        CODE
    };
    token_kernels kernels = {0};
    struct cursor cursor = {.rest = elf_find_section(binary, "Intel(R) OpenCL Device Binary")};
    const struct span program = cursor_bytes(&cursor, PROGRAM_HEADER_SIZE);
    cursor_bytes(&cursor, word_at(program, WORD_OF_PROGRAM_TOKENS));
    while (!cursor.failed && kernels.count < word_at(program, WORD_OF_KERNEL_COUNT)) {
        const struct span header = cursor_bytes(&cursor, KERNEL_HEADER_SIZE);
        struct token_kernel kernel = {
            .name = span_of(arena_copy(&tool.arena, cursor_bytes(&cursor, word_at(header, NAME))))};
        kernel.code =
            span_first(cursor_bytes(&cursor, word_at(header, PADDED_CODE)), word_at(header, CODE));
        cursor_bytes(&cursor, word_at(header, GENERAL_STATE) + word_at(header, DYNAMIC_STATE) +
                                  word_at(header, SURFACE_STATE));
        read_tokens(cursor_bytes(&cursor, word_at(header, TOKENS)), &kernel);
        if (!cursor.failed)
            TOOL_PUSH(&kernels, kernel);
    }
    return kernels;
}

/* ---- Both formats ---- */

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
