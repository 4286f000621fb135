#include "backend/amd/code_object.h"

#include <stdlib.h>

#include "backend/amd/chips.h"
#include "backend/amd/comgr.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

/* ---- Functions ---- */

struct function {
    struct elf_symbol symbol;
    uint64_t instructions;        /* 0 until it has been read */
    VEC(const char *) references; /* the places in the file whose addresses it computes */
    const struct function *user;  /* the latest kernel that was found to reach it */
};

typedef VEC(struct function) function_list;

static function_list list_functions(struct span binary)
{
    function_list functions = {0};
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(binary, i, &symbol); i++)
        if (symbol.is_function)
            TOOL_PUSH(&functions, (struct function){.symbol = symbol});
    return functions;
}

/* A call adds a constant to the address that follows its s_getpc. Functions are in one section, so
 * their distances in the file are those in memory. */
static void read_function(struct function *function, struct span binary, const char *chip)
{
    struct buf text = {0};
    int64_t base = -1;
    bool follows_getpc = false;
    comgr_disassemble(chip, function->symbol.bytes, &text);
    struct span lines = buf_span(&text);
    for (struct span line; span_split(&lines, '\n', &line); function->instructions++) {
        if (follows_getpc)
            base = (function->symbol.bytes.data - binary.data) + strtoll(line.data, NULL, 16);
        follows_getpc = span_find(line, "\ts_getpc") || span_find(line, "\ts_get_pc");
        if (base < 0 || !span_find(line, "\ts_add_"))
            continue;
        const int64_t place = base + (int32_t)strtoll(span_find_last(line, ' '), NULL, 0);
        if (place >= 0 && (uint64_t)place < binary.size)
            TOOL_PUSH(&function->references, binary.data + place);
        base = -1;
    }
    buf_free(&text);
}

/* Each function is a document of YAML, with a line for each slot of its stack. */
static uint64_t spills_in(const char *frames, struct span name)
{
    static const char size_mark[] = " size: ";
    const char *start = strstr(frames, tool_printf("\nname:            %.*s\n", SPAN_ARG(name)));
    const char *end = start ? strstr(start, "\nbody:") : NULL;
    struct span lines = end ? span_between(start, end) : span_of("");
    uint64_t bytes = 0;
    for (struct span line; span_split(&lines, '\n', &line);)
        if (span_find(line, "type: spill-slot") && span_find(line, size_mark))
            bytes += strtoull(span_find(line, size_mark) + strlen(size_mark), NULL, 10);
    return bytes;
}

/* The sums over a kernel and all that it calls. */
struct reach {
    struct span binary;
    const char *chip;
    const char *frames;
    function_list *functions;
    const struct function *kernel;

    uint64_t size;
    uint64_t instructions;
    uint64_t callees;
    uint64_t callee_spills;
};

static void add_function(struct reach *reach, struct function *function)
{
    if (function->user == reach->kernel)
        return;
    function->user = reach->kernel;
    if (function->instructions == 0)
        read_function(function, reach->binary, reach->chip);
    reach->size += function->symbol.bytes.size;
    reach->instructions += function->instructions;
    if (function != reach->kernel) {
        reach->callees++;
        reach->callee_spills += spills_in(reach->frames, function->symbol.name);
    }
    VEC_EACH(place, &function->references)
        VEC_EACH(callee, reach->functions)
            if (callee->symbol.bytes.data == *place)
                add_function(reach, callee);
}

/* ---- The notes ---- */

static const char *text_of(comgr_node map, const char *name)
{
    return comgr_text(comgr_member(map, name));
}

static const char *word_if(comgr_node argument, const char *word)
{
    const char *value = text_of(argument, tool_printf(".is_%s", word));
    return span_matches(span_of(value), NAME_LIST("1", "true")) ? word : "";
}

static void describe_arguments(comgr_node list, struct buf *kernel)
{
    struct buf arguments = {0};
    uint64_t count = 0;
    /* The driver's own arguments come last. */
    for (comgr_node each; (each = comgr_item(list, count)) &&
                          !span_starts(span_of(text_of(each, ".value_kind")), "hidden_");
         count++)
        kernel_add_argument(
            &arguments,
            &(struct argument_words){
                text_of(each, ".name"), span_of(text_of(each, ".type_name")),
                *text_of(each, ".access") ? "global" : text_of(each, ".address_space"),
                text_of(each, ".access"),
                tool_printf("%s %s %s %s", word_if(each, "const"), word_if(each, "restrict"),
                            word_if(each, "volatile"), word_if(each, "pipe"))});
    record_add_number(kernel, "arguments", count);
    if (count)
        record_add_number(kernel, "argument-info", 1);
    buf_add(kernel, tool_keep(&arguments));
}

static uint64_t number_of(comgr_node map, const char *name)
{
    return strtoull(text_of(map, name), NULL, 10);
}

bool code_object_hides_spills(struct span binary)
{
    const comgr_node list = comgr_member(comgr_notes(binary), "amdhsa.kernels");
    bool has_stack = false;
    size_t count = 0;
    for (comgr_node each; (each = comgr_item(list, count)); count++)
        has_stack |= number_of(each, ".private_segment_fixed_size") > 0;
    comgr_forget_nodes();
    return has_stack && list_functions(binary).count > count;
}

static void describe_code(comgr_node notes, struct reach reach, struct buf *kernel)
{
    VEC_EACH(function, reach.functions) {
        if (span_is(function->symbol.name, text_of(notes, ".name"))) {
            reach.kernel = function;
            add_function(&reach, function);
        }
    }
    record_add_number(kernel, "code-size", reach.size);
    if (reach.instructions)
        record_add_number(kernel, "instructions", reach.instructions);
    /* A scalar register is spilled into a vector register, and not to memory. */
    if (*reach.frames || !reach.callees || !number_of(notes, ".private_segment_fixed_size"))
        record_add_number(kernel, "spills",
                          4 * number_of(notes, ".vgpr_spill_count") + reach.callee_spills);
}

void code_object_describe(struct span binary, const char *chip, const char *frames,
                          struct buf *kernels)
{
    static const char *const figures[][2] = {{"work-group-size", ".max_flat_workgroup_size"},
                                             {"size-multiple", ".wavefront_size"},
                                             {"simd-width", ".wavefront_size"},
                                             {"registers", ".vgpr_count"},
                                             {"scalar-registers", ".sgpr_count"},
                                             {"local-memory", ".group_segment_fixed_size"},
                                             {"private-memory", ".private_segment_fixed_size"}};
    const comgr_node list = comgr_member(comgr_notes(binary), "amdhsa.kernels");
    function_list functions = list_functions(binary);
    struct buf kernel = {0};
    comgr_node each = 0;
    for (size_t index = 0; (each = comgr_item(list, index)); index++) {
        const comgr_node size = comgr_member(each, ".reqd_workgroup_size");
        record_add_text(&kernel, "name", text_of(each, ".name"));
        describe_arguments(comgr_member(each, ".args"), &kernel);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            record_add_text(&kernel, figures[i][0], text_of(each, figures[i][1]));
        describe_code(each, (struct reach){binary, chip, frames, .functions = &functions}, &kernel);
        if (size)
            record_add_text(&kernel, "required-size",
                            tool_printf("%s,%s,%s", comgr_text(comgr_item(size, 0)),
                                        comgr_text(comgr_item(size, 1)),
                                        comgr_text(comgr_item(size, 2))));
        record_add_buf(kernels, "kernel", &kernel);
    }
    buf_free(&kernel);
    comgr_forget_nodes();
}

/* ---- Looking inside ---- */

/* Returns "" if the entry does not tell. */
static const char *chip_of(const struct entry_content *entry)
{
    const char *name = strstr(record_text(entry->section[SECTION_META], "device"), "gfx");
    return name ? tool_printf("%.*s", (int)strcspn(name, ":+ "), name) : "";
}

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    const char *chip = chip_of(entry);
    if (!*chip)
        return fail(why, FAULT_INVALID, "its chip is not known");
    if (!comgr_load(NULL))
        return fail(why, FAULT_ABSENT, "libamd_comgr was not found (see 'clcc targets')");
    const function_list functions = list_functions(entry->section[SECTION_BINARY]);
    VEC_EACH(function, &functions) {
        buf_printf(text, "%s%.*s:\n", text->size ? "\n" : "", SPAN_ARG(function->symbol.name));
        if (!comgr_disassemble(chip, function->symbol.bytes, text))
            return fail(why, FAULT_INVALID, "AMD's disassembler does not know %s", chip);
    }
    return true;
}

/* Only an object has bitcode. */
static struct span intermediate(struct span binary)
{
    return elf_find_section(binary, ".llvmir");
}

/* An entry of `--target` has all its figures among its descriptions. */
static void measure(const struct entry_content *entry, struct buf *kernels)
{
    if (record_get(record_get(entry->section[SECTION_KERNELS], "kernel"), "instructions").size ==
            0 &&
        comgr_load(NULL))
        code_object_describe(entry->section[SECTION_BINARY], chip_of(entry), "", kernels);
}

static bool find_room(const struct entry_content *entry, struct span kernel, struct core_room *room)
{
    enum {
        UNITS = 4,
        SCALAR_REGISTERS =
            800, /* of a unit, up to gfx9; later waves each have all that they can name */
        LOCAL_UNIT = 512,
        BARRIERS = 16, /* of a compute unit */
    };
    const struct amd_design *design = amd_design_of(chip_of(entry));
    const bool is_paired = design->core_local_kib > design->local_kib;
    const uint64_t scale = record_number(kernel, "simd-width") == 32 ? 2 : 1;
    if (!design->waves)
        return false;
    const uint64_t registers =
        round_up(record_number(kernel, "registers"), scale * design->register_unit);
    const uint64_t scalars = record_number(kernel, "scalar-registers");
    *room =
        (struct core_room){(uint64_t)UNITS * design->waves,
                           UNITS * how_many_fit(registers, scale * design->registers),
                           is_paired ? NO_LIMIT : UNITS * how_many_fit(scalars, SCALAR_REGISTERS),
                           is_paired ? 2 * BARRIERS : BARRIERS,
                           NO_LIMIT,
                           how_many_fit(round_up(record_number(kernel, "local-memory"), LOCAL_UNIT),
                                        (uint64_t)design->core_local_kib * 1024),
                           record_number(kernel, "work-group-size")};
    return true;
}

const struct inspector inspector_amd = {"amd", disassemble, intermediate, measure, find_room};
