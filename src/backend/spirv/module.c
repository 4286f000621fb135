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
    OP_DECORATE = 71,
    OP_COMPOSITE_CONSTRUCT = 80,
    OP_SELECT = 169,
    OP_CONTROL_BARRIER = 224,
    OP_LABEL = 248,
    OP_BRANCH = 249,
    OP_BRANCH_CONDITIONAL = 250,
    OP_SWITCH = 251,
    OP_GROUP_ALL = 261,
    OP_GROUP_S_MAX = 271,

    CAPABILITY_HALF = 9,
    DECORATION_BUILT_IN = 11,
    DECORATION_LINKAGE = 41,
    LINKAGE_IMPORT = 1,
    BUILT_IN_SUBGROUP_SIZE = 36,
    BUILT_IN_SUBGROUP_LOCAL_ID = 41,
    SCOPE_SUBGROUP = 3,
    STORAGE_GLOBAL = 5,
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
    instruction at; /* of a type, a value or a label */
    size_t index;   /* of that in the module */
    bool is_placed; /* of a label's block */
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
    uint32_t bool_vectors[MOST_COMPONENTS + 1]; /* the ids of those types, by their sizes */
    struct buf globals;                         /* all that precedes the functions */
    struct buf functions;
};

static void write_words(struct buf *out, const uint32_t *words, size_t count)
{
    buf_add(out, (struct span){(const char *)words, count * sizeof *words});
}

/* Returns the id of a new vector that repeats the condition. */
static uint32_t write_repeated(struct mender *mender, uint32_t condition, uint32_t count)
{
    uint32_t *type = &mender->bool_vectors[count];
    if (!*type) {
        *type = mender->next_id++;
        const uint32_t scalar = word_of(type_of(&mender->module, condition), 1);
        write_words(&mender->globals, (uint32_t[]){4 << 16 | OP_TYPE_VECTOR, *type, scalar, count},
                    4);
    }
    write_words(&mender->functions,
                (uint32_t[]){(3 + count) << 16 | OP_COMPOSITE_CONSTRUCT, *type, mender->next_id},
                3);
    for (uint32_t i = 0; i < count; i++)
        write_words(&mender->functions, &condition, 1);
    return mender->next_id++;
}

static void write_code(struct mender *mender, instruction at)
{
    instruction type = definition_of(&mender->module, word_of(at, 1))->at;
    if (!is_a(at, OP_SELECT) || !is_a(type, OP_TYPE_VECTOR) || word_of(type, 3) > MOST_COMPONENTS ||
        !is_a(type_of(&mender->module, word_of(at, 3)), OP_TYPE_BOOL)) {
        write_words(&mender->functions, at, size_of(at));
        return;
    }
    const uint32_t condition = write_repeated(mender, at[3], word_of(type, 3));
    write_words(&mender->functions, (uint32_t[]){at[0], at[1], at[2], condition}, 4);
    write_words(&mender->functions, at + 4, size_of(at) - 4);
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

/* Writes the block, and then those that it reaches, so that each comes after a way to it. */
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

static void write_global(struct mender *mender, instruction at)
{
    if (is_a(at, OP_TYPE_VECTOR) && word_of(at, 3) <= MOST_COMPONENTS &&
        is_a(definition_of(&mender->module, word_of(at, 2))->at, OP_TYPE_BOOL))
        mender->bool_vectors[word_of(at, 3)] = at[1];
    write_words(&mender->globals, at, size_of(at));
}

/* Whether a half is ever a value, and not only something that vload_half and its relatives point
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
        write_words(&mender.globals, (uint32_t[]){2 << 16 | OP_CAPABILITY, CAPABILITY_HALF}, 2);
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
