#include "backend/kernel_arguments.h"

#include "base/record.h"
#include "opencl/calls.h"

struct meaning {
    const char *word;
    uint64_t value;
};

static uint64_t meaning_of(const char *text, const struct meaning *meanings)
{
    uint64_t value = 0;
    for (; meanings->word; meanings++)
        value |= strstr(text, meanings->word) ? meanings->value : 0;
    return value ? value : meanings->value;
}

void kernel_add_argument(struct buf *kernel, const struct argument_words *words)
{
    static const struct meaning addresses[] = {{"global", CL_KERNEL_ARG_ADDRESS_GLOBAL},
                                               {"local", CL_KERNEL_ARG_ADDRESS_LOCAL},
                                               {"constant", CL_KERNEL_ARG_ADDRESS_CONSTANT},
                                               {NULL, CL_KERNEL_ARG_ADDRESS_PRIVATE}};
    static const struct meaning accesses[] = {{"read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
                                              {"write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
                                              {"read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE},
                                              {NULL, CL_KERNEL_ARG_ACCESS_NONE}};
    static const struct meaning qualifiers[] = {{"const", CL_KERNEL_ARG_TYPE_CONST},
                                                {"restrict", CL_KERNEL_ARG_TYPE_RESTRICT},
                                                {"volatile", CL_KERNEL_ARG_TYPE_VOLATILE},
                                                {"pipe", CL_KERNEL_ARG_TYPE_PIPE},
                                                {NULL, CL_KERNEL_ARG_TYPE_NONE}};
    struct buf argument = {0};
    record_add_text(&argument, "name", words->name);
    record_add(&argument, "type", words->type);
    record_add_number(&argument, "address", meaning_of(words->address, addresses));
    record_add_number(&argument, "access", meaning_of(words->access, accesses));
    record_add_number(&argument, "qualifiers", meaning_of(words->qualifiers, qualifiers));
    record_add_buf(kernel, "argument", &argument);
    buf_free(&argument);
}
