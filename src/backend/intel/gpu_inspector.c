/* Intel's GPUs have two formats of binary. Their disassembler, libiga, comes with the compiler. */
#include "backend/backend.h"
#include "backend/intel/chips.h"
#include "backend/intel/zebin.h"
#include "base/cursor.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"
#include "os/tool/library.h"
#include "store/kernels.h"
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
    uint64_t barriers;
    uint64_t scratch;        /* bytes for each thread */
    uint64_t private_memory; /* bytes for each work-item, outside of that */
};

typedef VEC(struct token_kernel) token_kernels;

/* From the compiler's patch_list.h. A token is a row of 32-bit words, of which the first two are
 * its kind and its size. */
enum {
    TOKEN_SCRATCH = 18,
    WORD_OF_SCRATCH_SIZE = 3,
    TOKEN_ENVIRONMENT = 23,
    WORD_OF_SIMD_WIDTH = 5,
    WORD_OF_BARRIERS = 7,
    WORD_OF_REGISTERS = 22,
    TOKEN_PRIVATE_MEMORY = 38,
    WORD_OF_PRIVATE_SIZE = 5,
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
        if (word_at(token, 0) == TOKEN_PRIVATE_MEMORY)
            kernel->private_memory = word_at(token, WORD_OF_PRIVATE_SIZE);
        if (word_at(token, 0) != TOKEN_ENVIRONMENT)
            continue;
        kernel->simd_width = word_at(token, WORD_OF_SIMD_WIDTH);
        kernel->barriers = word_at(token, WORD_OF_BARRIERS);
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

static const struct intel_design *design_of(const struct entry_content *entry)
{
    const char *name = record_text(entry->section[SECTION_META], "architecture");
    return intel_design_of(
        *name ? name : intel_gpu_architecture(&tool.arena, NULL, entry->section[SECTION_TARGET]));
}

/* An old ocloc's entry has both formats. The one that its own driver loads is the one to show. */
static struct span binary_of(const struct entry_content *entry)
{
    const struct span old = entry->section[SECTION_MACHINE_CODE];
    return old.size ? old : entry->section[SECTION_BINARY];
}

static token_kernels code_of(const struct entry_content *entry)
{
    const struct span binary = binary_of(entry);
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
    const struct iga_context_options machine = {sizeof machine, design_of(entry)->disassembler};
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

/* An instruction has 16 bytes, or 8 if a bit of its first word says so. Zeros pad the code. */
static uint64_t count_instructions(struct span code)
{
    enum {
        IS_COMPACT = 1 << 29
    };
    uint64_t count = 0;
    for (struct cursor cursor = {.rest = code}; word_at(cursor.rest, 0); count++)
        cursor_bytes(&cursor, word_at(cursor.rest, 0) & IS_COMPACT ? 8 : 16);
    return count;
}

static void describe_old(const struct token_kernel *old, const char *log, struct buf *kernel)
{
    record_add(kernel, "name", old->name);
    record_add_number(kernel, "registers", old->registers);
    record_add_number(kernel, "simd-width", old->simd_width);
    record_add_number(kernel, "code-size", old->code.size);
    record_add_number(kernel, "barriers", old->barriers);
    if (log || !old->scratch)
        record_add_number(kernel, "spills", log ? intel_spills_in_log(log, old->name.data) : 0);
    if (old->scratch && !old->private_memory)
        record_add_text(kernel, "private-memory", FIGURE_NOT_TOLD);
    else
        record_add_number(kernel, "private-memory", old->private_memory);
}

static void measure(const struct entry_content *entry, struct buf *kernels)
{
    const struct span logs = entry->section[SECTION_LOG];
    const char *log = logs.size ? record_text(logs, "log") : NULL;
    const token_kernels all = code_of(entry);
    struct buf described = {0};
    zebin_describe(binary_of(entry), log, &described);
    VEC_EACH(each, &all) {
        struct buf kernel = {0};
        buf_add(&kernel, kernels_find(buf_span(&described), each->name.data));
        if (kernel.size == 0)
            describe_old(each, log, &kernel);
        record_add_number(&kernel, "instructions", count_instructions(each->code));
        record_add(kernels, "kernel", tool_keep(&kernel));
    }
    buf_free(&described);
}

/* A work-group gets a power of two. Designs that allow 128 KiB have three more sizes. */
static uint64_t local_memory_given(uint64_t needed, const struct intel_design *design)
{
    uint64_t size = 1024;
    while (size < needed)
        size *= 2;
    const bool has_smaller = design->local_kib > 64 && size >= 32768 && needed <= size / 4 * 3;
    return needed == 0 ? 0 : has_smaller ? size / 4 * 3 : size;
}

static bool find_room(const struct entry_content *entry, struct span kernel, struct core_room *room)
{
    enum {
        REGISTERS_OF_ENGINE = 1024,
        BARRIERS_OF_CORE = 32
    };
    const struct intel_design *design = design_of(entry);
    const uint64_t waves = (uint64_t)design->engines * design->threads;
    const uint64_t groups = how_many_fit(record_number(kernel, "barriers"), BARRIERS_OF_CORE);
    *room = (struct core_room){
        waves,
        design->engines * how_many_fit(record_number(kernel, "registers"), REGISTERS_OF_ENGINE),
        NO_LIMIT,
        groups,
        groups,

        how_many_fit(local_memory_given(record_number(kernel, "local-memory"), design),
                     (uint64_t)design->core_local_kib * 1024),
        design->largest_group};
    return waves > 0;
}

const struct inspector inspector_intel_gpu = {"intel-gpu", disassemble, intermediate, measure,
                                              find_room};
