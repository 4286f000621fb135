#include "backend/spirv/module.h"

#include "base/words.h"
#include "cli/tool.h"

/* From the specification. */
enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    WORD_OF_BOUND = 3,
    MOST_IDS = 1 << 22,

    OP_CAPABILITY = 17,
    OP_TYPE_VOID = 19,
    OP_TYPE_BOOL = 20,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_PIPE = 38,
    OP_CONSTANT = 43,
    OP_FUNCTION = 54,
    OP_FUNCTION_END = 56,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_DECORATE = 71,
    OP_EXTRACT_DYNAMIC = 77,
    OP_COMPOSITE_CONSTRUCT = 80,
    OP_COMPOSITE_EXTRACT = 81,
    OP_COPY = 83,
    OP_U_CONVERT = 113,
    OP_S_CONVERT = 114,
    OP_SAT_CONVERT_S_TO_U = 118,
    OP_SAT_CONVERT_U_TO_S = 119,
    OP_SELECT = 169,
    OP_U_LESS_THAN = 176,
    OP_CONTROL_BARRIER = 224,
    OP_LABEL = 248,
    OP_BRANCH = 249,
    OP_BRANCH_CONDITIONAL = 250,
    OP_SWITCH = 251,
    OP_GROUP_ALL = 261,
    OP_GROUP_S_MAX = 271,

    CAPABILITY_HALF = 9,
    DECORATION_BUILT_IN = 11,
    DECORATION_ROUNDING = 39,
    DECORATION_LINKAGE = 41,
    LINKAGE_IMPORT = 1,
    BUILT_IN_GROUP_COUNT = 24,
    BUILT_IN_GROUP_SIZE = 25,
    BUILT_IN_GLOBAL_SIZE = 31,
    BUILT_IN_ENQUEUED_GROUP_SIZE = 32,
    BUILT_IN_SUBGROUP_SIZE = 36,
    BUILT_IN_SUBGROUP_LOCAL_ID = 41,
    SCOPE_SUBGROUP = 3,
    STORAGE_GLOBAL = 5,
    DIMENSIONS = 3,
    MOST_COMPONENTS = 16,
};

/* An instruction is its words. The first has their number and the opcode. */
typedef const uint32_t *instruction;

static uint32_t opcode_of(instruction at)
{
    return *at & 0xffff;
}

static uint32_t size_of(instruction at)
{
    return *at >> 16;
}

/* Gives 0 past its end, and for an instruction that is NULL. */
static uint32_t word_of(instruction at, uint32_t index)
{
    return at && index < size_of(at) ? at[index] : 0;
}

static bool is_a(instruction at, uint32_t opcode)
{
    return at && opcode_of(at) == opcode;
}

static bool is_type(instruction at)
{
    return at && opcode_of(at) >= OP_TYPE_VOID && opcode_of(at) <= OP_TYPE_PIPE;
}

struct definition {
    instruction at;    /* of a type, a value or a label */
    size_t index;      /* of that in the module */
    bool is_placed;    /* of a label's block */
    uint32_t built_in; /* of a variable, which of them it is; else 0 */
};

struct module {
    uint32_t *header;
    VEC(instruction) all;
    struct definition *by_id;
    uint32_t bound;
    struct arena arena;
};

static struct definition *definition_of(const struct module *module, uint32_t id)
{
    return &module->by_id[id < module->bound ? id : 0];
}

static instruction type_of(const struct module *module, uint32_t value)
{
    return definition_of(module, word_of(definition_of(module, value)->at, 1))->at;
}

/* Types follow the names and decorations that mention them. From there on, an instruction whose
 * first operand is a type defines its second. Bytes that are no module give no instructions. */
static void read_module(struct module *module, struct span bytes)
{
    const size_t count = bytes.size / 4;
    uint32_t *words = module->header =
        arena_alloc(&module->arena, bytes.size + sizeof *words * HEADER_WORDS);
    need_memory(words);
    span_put((char *)words, bytes);
    module->bound =
        words[0] == MAGIC && words[WORD_OF_BOUND] <= MOST_IDS ? words[WORD_OF_BOUND] : 0;
    module->by_id = arena_alloc(&module->arena, (module->bound + 1) * sizeof *module->by_id);
    need_memory(module->by_id);
    for (size_t i = HEADER_WORDS;
         module->bound && i < count && size_of(words + i) && i + size_of(words + i) <= count;
         i += size_of(words + i)) {
        instruction at = words + i;
        const bool is_typed = is_type(definition_of(module, word_of(at, 1))->at);
        const uint32_t id = is_type(at) || is_a(at, OP_LABEL) ? word_of(at, 1)
                            : is_typed                        ? word_of(at, 2)
                                                              : 0;
        if (id && id < module->bound)
            module->by_id[id] = (struct definition){at, .index = module->all.count};
        need_memory(VEC_PUSH(&module->arena, &module->all, at));
    }
}

/* ---- Mending ---- */

struct mender {
    struct module module;
    uint32_t next_id;
    uint32_t bool_types[MOST_COMPONENTS + 1]; /* see bool_type */
    struct buf globals;                       /* all that precedes the functions */
    struct buf functions;
};

static void write_words(struct buf *out, const uint32_t *words, size_t count)
{
    buf_add(out, (struct span){(const char *)words, count * sizeof *words});
}

#define WRITE(out, opcode, ...)                                                                    \
    write_instruction(out, opcode, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

static void write_instruction(struct buf *out, uint32_t opcode, const uint32_t *operands,
                              size_t count)
{
    write_words(out, &(uint32_t){(uint32_t)(count + 1) << 16 | opcode}, 1);
    write_words(out, operands, count);
}

/* Returns the id of the type of that many conditions. A module may declare each only once. */
static uint32_t bool_type(struct mender *mender, uint32_t count)
{
    uint32_t *types = mender->bool_types;
    if (!types[1]) {
        types[1] = mender->next_id++;
        WRITE(&mender->globals, OP_TYPE_BOOL, types[1]);
    }
    if (!types[count]) {
        types[count] = mender->next_id++;
        WRITE(&mender->globals, OP_TYPE_VECTOR, types[count], types[1], count);
    }
    return types[count];
}

static uint32_t new_constant(struct mender *mender, instruction type, uint32_t value)
{
    const uint32_t id = mender->next_id++;
    write_instruction(&mender->globals, OP_CONSTANT, (uint32_t[]){word_of(type, 1), id, value, 0},
                      word_of(type, 2) > 32 ? 4 : 3);
    return id;
}

/* SPIR-V 1.2 chooses between vectors only by a vector of conditions. */
static bool mend_select(struct mender *mender, instruction at)
{
    instruction type = definition_of(&mender->module, word_of(at, 1))->at;
    const uint32_t count = word_of(type, 3);
    if (!is_a(at, OP_SELECT) || !is_a(type, OP_TYPE_VECTOR) || count > MOST_COMPONENTS ||
        !is_a(type_of(&mender->module, word_of(at, 3)), OP_TYPE_BOOL))
        return false;
    uint32_t operands[2 + MOST_COMPONENTS] = {bool_type(mender, count)};
    operands[1] = mender->next_id++;
    for (uint32_t i = 0; i < count; i++)
        operands[2 + i] = at[3];
    write_instruction(&mender->functions, OP_COMPOSITE_CONSTRUCT, operands, 2 + count);
    WRITE(&mender->functions, OP_SELECT, at[1], at[2], operands[1], word_of(at, 4), word_of(at, 5));
    return true;
}

/* get_global_id and its relatives become elements of vectors. Past the third dimension, OpenCL C
 * gives 1 for a size and 0 for the rest, and SPIR-V anything. */
static bool mend_dimension(struct mender *mender, instruction at)
{
    const struct module *module = &mender->module;
    instruction load = definition_of(module, word_of(at, 3))->at;
    const uint32_t built_in =
        is_a(load, OP_LOAD) ? definition_of(module, word_of(load, 3))->built_in : 0;
    const bool is_past = is_a(at, OP_COMPOSITE_EXTRACT) && word_of(at, 4) >= DIMENSIONS;
    if (!built_in || !(is_past || is_a(at, OP_EXTRACT_DYNAMIC)))
        return false;
    const bool is_size = built_in == BUILT_IN_GROUP_COUNT || built_in == BUILT_IN_GROUP_SIZE ||
                         built_in == BUILT_IN_GLOBAL_SIZE ||
                         built_in == BUILT_IN_ENQUEUED_GROUP_SIZE;
    const uint32_t beyond = new_constant(mender, definition_of(module, at[1])->at, is_size);
    if (is_past) {
        WRITE(&mender->functions, OP_COPY, at[1], at[2], beyond);
        return true;
    }
    const uint32_t index = word_of(at, 4);
    const uint32_t limit = new_constant(mender, type_of(module, index), DIMENSIONS);
    const uint32_t type = bool_type(mender, 1);
    const uint32_t element = mender->next_id++;
    const uint32_t is_within = mender->next_id++;
    WRITE(&mender->functions, OP_EXTRACT_DYNAMIC, at[1], element, at[3], index);
    WRITE(&mender->functions, OP_U_LESS_THAN, type, is_within, index, limit);
    WRITE(&mender->functions, OP_SELECT, at[1], at[2], is_within, element, beyond);
    return true;
}

static void write_code(struct mender *mender, instruction at)
{
    if (!mend_select(mender, at) && !mend_dimension(mender, at))
        write_words(&mender->functions, at, size_of(at));
}

/* The words of a branch that name its targets, from `first` up to `end`. */
struct targets {
    uint32_t first, end, step;
};

static struct targets targets_of(const struct module *module, instruction at)
{
    if (is_a(at, OP_BRANCH))
        return (struct targets){1, 2, 1};
    if (is_a(at, OP_BRANCH_CONDITIONAL))
        return (struct targets){2, 4, 1};
    if (!is_a(at, OP_SWITCH))
        return (struct targets){0, 0, 1};
    /* The default is followed by pairs of a value and a label. */
    return (struct targets){2, size_of(at),
                            word_of(type_of(module, word_of(at, 1)), 2) > 32 ? 3 : 2};
}

static bool ends_block(const struct module *module, size_t index)
{
    return index == module->all.count || is_a(module->all.at[index], OP_LABEL) ||
           is_a(module->all.at[index], OP_FUNCTION_END);
}

/* In SPIR-V, a block must come after those that every way to it leads through. So this writes the
 * block, and then those that it reaches. */
static void write_blocks(struct mender *mender, struct definition *first)
{
    struct module *module = &mender->module;
    VEC(struct definition *) queue = {0};
    first->is_placed = true;
    need_memory(VEC_PUSH(&module->arena, &queue, first));
    for (size_t done = 0; done < queue.count; done++) {
        size_t index = queue.at[done]->index;
        do {
            instruction at = module->all.at[index];
            const struct targets targets = targets_of(module, at);
            write_code(mender, at);
            for (uint32_t i = targets.first; i < targets.end; i += targets.step) {
                struct definition *next = definition_of(module, word_of(at, i));
                if (is_a(next->at, OP_LABEL) && !next->is_placed) {
                    next->is_placed = true;
                    need_memory(VEC_PUSH(&module->arena, &queue, next));
                }
            }
        } while (!ends_block(module, ++index));
    }
}

/* convert_int_rte and its like leave a rounding mode on conversions that do not round. */
static bool is_needless_rounding(const struct module *module, instruction at)
{
    instruction target = definition_of(module, word_of(at, 1))->at;
    return is_a(at, OP_DECORATE) && word_of(at, 2) == DECORATION_ROUNDING &&
           (is_a(target, OP_U_CONVERT) || is_a(target, OP_S_CONVERT) ||
            is_a(target, OP_SAT_CONVERT_S_TO_U) || is_a(target, OP_SAT_CONVERT_U_TO_S));
}

static void write_global(struct mender *mender, instruction at)
{
    const struct module *module = &mender->module;
    if (is_a(at, OP_TYPE_BOOL))
        mender->bool_types[1] = word_of(at, 1);
    if (is_a(at, OP_TYPE_VECTOR) && word_of(at, 3) <= MOST_COMPONENTS &&
        word_of(at, 2) == mender->bool_types[1])
        mender->bool_types[word_of(at, 3)] = word_of(at, 1);
    if (is_a(at, OP_DECORATE) && word_of(at, 2) == DECORATION_BUILT_IN)
        definition_of(module, word_of(at, 1))->built_in = word_of(at, 3);
    if (!is_needless_rounding(module, at))
        write_words(&mender->globals, at, size_of(at));
}

/* A module must declare that a half is ever a value, and not only something that vload_half points
 * to. */
static bool lacks_half_capability(const struct module *module)
{
    bool has_value = false;
    VEC_EACH(each, &module->all) {
        instruction type = is_type(*each) ? NULL : definition_of(module, word_of(*each, 1))->at;
        type = is_a(type, OP_TYPE_VECTOR) ? definition_of(module, word_of(type, 2))->at : type;
        has_value |= is_a(type, OP_TYPE_FLOAT) && word_of(type, 2) == 16 &&
                     definition_of(module, word_of(*each, 2))->at == *each;
        if (is_a(*each, OP_CAPABILITY) && word_of(*each, 1) == CAPABILITY_HALF)
            return false;
    }
    return has_value;
}

void module_mend(struct buf *module)
{
    struct mender mender = {0};
    bool is_in_block = false;
    read_module(&mender.module, buf_span(module));
    mender.next_id = mender.module.bound;
    if (lacks_half_capability(&mender.module))
        WRITE(&mender.globals, OP_CAPABILITY, CAPABILITY_HALF);
    VEC_EACH(each, &mender.module.all) {
        instruction at = *each;
        struct definition *label =
            is_a(at, OP_LABEL) ? definition_of(&mender.module, word_of(at, 1)) : NULL;
        is_in_block = label || (is_in_block && !is_a(at, OP_FUNCTION_END));
        if (label && label->at && !label->is_placed)
            write_blocks(&mender, label);
        else if (!is_in_block && (mender.functions.size || is_a(at, OP_FUNCTION)))
            write_code(&mender, at);
        else if (!is_in_block)
            write_global(&mender, at);
    }
    if (mender.module.all.count) {
        mender.module.header[WORD_OF_BOUND] = mender.next_id;
        buf_resize(module, 0);
        write_words(module, mender.module.header, HEADER_WORDS);
        buf_add(module, buf_span(&mender.globals));
        buf_add(module, buf_span(&mender.functions));
    }
    need_memory(!module->failed && !mender.globals.failed && !mender.functions.failed);
    buf_free(&mender.globals);
    buf_free(&mender.functions);
    arena_free(&mender.module.arena);
}

/* ---- What it asks of a driver ---- */

void module_list_imports(struct span bytes, struct buf *names)
{
    struct module module = {0};
    read_module(&module, bytes);
    VEC_EACH(each, &module.all) {
        instruction at = *each;
        if (!is_a(at, OP_DECORATE) || word_of(at, 2) != DECORATION_LINKAGE ||
            at[size_of(at) - 1] != LINKAGE_IMPORT)
            continue;
        const struct span name = span_of((const char *)(at + 3));
        if (!span_starts(name, "__spirv_BuiltIn"))
            words_add(names, name);
    }
    arena_free(&module.arena);
}

/* Generic pointers are left out, since drivers take them without listing the feature. */
static const char *need_of_capability(uint32_t capability)
{
    static const char *const names[] = {
        [CAPABILITY_HALF] = "cl_khr_fp16",
        [10] = "cl_khr_fp64",
        [12] = "cl_khr_int64_base_atomics",
        [13] = "__IMAGE_SUPPORT__",
        [14] = "__opencl_c_read_write_images",
        [15] = "cl_khr_mipmap_image",
        [17] = "__opencl_c_pipes",
        [19] = "__opencl_c_device_enqueue",
    };
    return capability < COUNT_OF(names) ? names[capability] : NULL;
}

static bool is_subgroup(const struct module *module, uint32_t scope)
{
    instruction constant = definition_of(module, scope)->at;
    return is_a(constant, OP_CONSTANT) && word_of(constant, 3) == SCOPE_SUBGROUP;
}

static const char *need_of(const struct module *module, instruction at)
{
    static const char subgroups[] = "__opencl_c_subgroups";
    if (is_a(at, OP_CAPABILITY))
        return need_of_capability(word_of(at, 1));
    if (is_a(at, OP_VARIABLE) && word_of(at, 3) == STORAGE_GLOBAL)
        return "__opencl_c_program_scope_global_variables";
    if (opcode_of(at) >= OP_GROUP_ALL && opcode_of(at) <= OP_GROUP_S_MAX)
        return is_subgroup(module, word_of(at, 3)) ? subgroups
                                                   : "__opencl_c_work_group_collective_functions";
    const bool is_subgroup_variable =
        is_a(at, OP_DECORATE) && word_of(at, 2) == DECORATION_BUILT_IN &&
        word_of(at, 3) >= BUILT_IN_SUBGROUP_SIZE && word_of(at, 3) <= BUILT_IN_SUBGROUP_LOCAL_ID;
    return is_subgroup_variable ||
                   (is_a(at, OP_CONTROL_BARRIER) && is_subgroup(module, word_of(at, 1)))
               ? subgroups
               : NULL;
}

void module_list_needs(struct span bytes, struct buf *assumes)
{
    struct module module = {0};
    read_module(&module, bytes);
    VEC_EACH(at, &module.all) {
        const char *name = need_of(&module, *at);
        if (name)
            words_add(assumes, span_of(tool_printf("%s=1", name)));
    }
    arena_free(&module.arena);
}
