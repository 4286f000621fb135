#include "key/spirv.h"

#include <stdio.h>

#include "base/record.h"

#define SPIRV_MAGIC UINT32_C(0x07230203)

enum {
    HEADER_WORDS = 5,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_FUNCTION = 54,
    OP_FUNCTION_END = 56,
    OP_DECORATE = 71,
    DECORATION_SPEC_ID = 1,
};

struct module_reader {
    struct span module;
    size_t at;   /* the instruction's first word */
    size_t size; /* its words */
    uint32_t opcode;
};

static uint32_t raw_word(struct span module, size_t index)
{
    uint32_t word = 0;
    if (index < module.size / 4)
        memcpy(&word, module.data + 4 * index, 4);
    return word;
}

/* Of the present instruction; 0 past its end. */
static uint32_t word(const struct module_reader *reader, size_t index)
{
    const uint32_t raw =
        index == 0 || index < reader->size ? raw_word(reader->module, reader->at + index) : 0;
    return raw_word(reader->module, 0) == SPIRV_MAGIC ? raw : __builtin_bswap32(raw);
}

static struct module_reader read_module(struct span module)
{
    return (struct module_reader){module, HEADER_WORDS, 0, 0};
}

static bool next_instruction(struct module_reader *reader)
{
    reader->at += reader->size;
    reader->opcode = word(reader, 0) & 0xffff;
    reader->size = word(reader, 0) >> 16;
    return reader->size > 0 && reader->at + reader->size <= reader->module.size / 4;
}

bool spirv_is_module(struct span bytes)
{
    return raw_word(bytes, 0) == SPIRV_MAGIC ||
           raw_word(bytes, 0) == __builtin_bswap32(SPIRV_MAGIC);
}

bool spirv_check(struct span bytes, const char *name, struct error *error)
{
    if (!spirv_is_module(bytes))
        return fail(error, FAULT_INVALID, "%s is not SPIR-V: %s", name,
                    span_starts(bytes, "BC\xC0\xDE")
                        ? "it is LLVM bitcode, which llvm-spirv translates"
                        : "it lacks the magic number");
    struct module_reader reader = read_module(bytes);
    bool in_function = false;
    while (next_instruction(&reader))
        in_function =
            reader.opcode == OP_FUNCTION || (in_function && reader.opcode != OP_FUNCTION_END);
    return (reader.at * 4 == bytes.size && reader.at > HEADER_WORDS && !in_function) ||
           fail(error, FAULT_CORRUPT, "%s is not a whole SPIR-V module: it breaks off at byte %zu",
                name, reader.at * 4 < bytes.size ? reader.at * 4 : bytes.size);
}

static bool gives_spec_id(const struct module_reader *reader)
{
    return reader->opcode == OP_DECORATE && word(reader, 2) == DECORATION_SPEC_ID;
}

static bool defines_constant(const struct module_reader *reader, uint32_t result)
{
    return reader->opcode >= OP_SPEC_CONSTANT_TRUE && reader->opcode <= OP_SPEC_CONSTANT &&
           word(reader, 2) == result;
}

static bool describe_constant(struct span module, uint32_t result, struct constant *constant)
{
    uint32_t type = 0;
    for (struct module_reader reader = read_module(module); next_instruction(&reader);)
        if (defines_constant(&reader, result))
            type = word(&reader, 1);
    for (struct module_reader reader = read_module(module); next_instruction(&reader);) {
        if (reader.opcode < OP_TYPE_BOOL || reader.opcode > OP_TYPE_FLOAT ||
            word(&reader, 1) != type)
            continue;
        constant->type = (enum constant_type)(reader.opcode - OP_TYPE_BOOL);
        constant->size = reader.opcode == OP_TYPE_BOOL ? 1 : word(&reader, 2) / 8;
        return constant->size >= 1 && constant->size <= 8;
    }
    return false;
}

bool spirv_find_constant(struct span module, uint32_t id, const char *name,
                         struct constant *constant, struct error *error)
{
    struct buf known = {0};
    uint32_t result = 0;
    for (struct module_reader reader = read_module(module); next_instruction(&reader);) {
        if (!gives_spec_id(&reader))
            continue;
        result = word(&reader, 3) == id ? word(&reader, 1) : result;
        if (known.size < MESSAGE_SIZE)
            buf_printf(&known, "%s%u", known.size ? ", " : "", word(&reader, 3));
    }
    const bool found = (result && describe_constant(module, result, constant)) ||
                       fail(error, FAULT_INVALID, "%s has no specialization constant %u; it has %s",
                            name, id, known.size ? buf_text(&known) : "none");
    buf_free(&known);
    return found;
}

/* Sets a word of the present instruction in a copy of its module. */
static void set_word(const struct module_reader *reader, char *copy, size_t index, uint32_t value)
{
    const uint32_t raw =
        raw_word(reader->module, 0) == SPIRV_MAGIC ? value : __builtin_bswap32(value);
    memcpy(copy + 4 * (reader->at + index), &raw, 4);
}

static bool write_default(struct span module, uint32_t result, struct span value, char *copy)
{
    struct constant constant;
    struct module_reader reader = read_module(module);
    if (!describe_constant(module, result, &constant) || constant.size != value.size)
        return false;
    while (next_instruction(&reader) && !defines_constant(&reader, result))
        continue;

    /* A boolean's value is its opcode. A number follows the result, with its low word first. */
    const uint64_t number = cursor_number(&(struct cursor){.rest = value}, value.size);
    const size_t words = constant.type == CONSTANT_BOOL ? 0 : (value.size + 3) / 4;
    if (reader.size != 3 + words)
        return false;
    if (words == 0)
        set_word(&reader, copy, 0,
                 3U << 16 | (number ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE));
    for (size_t i = 0; i < words; i++)
        set_word(&reader, copy, 3 + i, (uint32_t)(number >> (32 * i)));
    return true;
}

bool spirv_write_constants(struct span module, struct span constants, struct buf *copy)
{
    struct cursor cursor = {.rest = constants};
    buf_set(copy, module);
    bool done = !copy->failed;
    for (struct field field; done && record_next(&cursor, &field);) {
        uint64_t id = 0;
        bool found = false;
        done = parse_number(field.name, &id);
        for (struct module_reader reader = read_module(module);
             done && next_instruction(&reader);) {
            if (!gives_spec_id(&reader) || word(&reader, 3) != id)
                continue;
            found = true;
            done = write_default(module, word(&reader, 1), field.value, copy->data);
        }
        done = done && found;
    }
    return done;
}

void constants_set(struct buf *constants, uint32_t id, struct span value)
{
    char name[16];
    struct buf changed = {.failed = constants->failed};
    struct cursor cursor = {.rest = buf_span(constants)};
    struct span after = cursor.rest;
    uint64_t other = 0;
    snprintf(name, sizeof name, "%u", id);
    for (struct field field;
         record_next(&cursor, &field) && parse_number(field.name, &other) && other <= id;
         after = cursor.rest)
        if (other < id)
            buf_add(&changed, span_between(after.data, cursor.rest.data));
    record_add(&changed, name, value);
    buf_add(&changed, after);
    buf_free(constants);
    *constants = changed;
}
