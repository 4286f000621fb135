#include "backend/intel/patch_tokens.h"

#include "base/cursor.h"
#include "cli/tool.h"
#include "os/elf.h"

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

token_kernels patch_tokens_read(struct span binary)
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
