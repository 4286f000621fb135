/* AMD's GPUs, through comgr. */
#include "backend/amd/comgr.h"
#include "backend/backend.h"
#include "base/buf.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/link.h"
#include "os/elf.h"
#include "target/device_macros.h"

/* ---- What a code object says of its kernels ----
 *
 * AMD's binary is called a code object. Call comgr_load first. */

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

/* Appends their descriptions, as store/kernels.h reads them. */
static void code_object_describe(struct span binary, struct buf *kernels)
{
    static const char *const figures[][2] = {{"work-group-size", ".max_flat_workgroup_size"},
                                             {"size-multiple", ".wavefront_size"},
                                             {"simd-width", ".wavefront_size"},
                                             {"registers", ".vgpr_count"},
                                             {"scalar-registers", ".sgpr_count"},
                                             {"local-memory", ".group_segment_fixed_size"},
                                             {"private-memory", ".private_segment_fixed_size"}};
    const comgr_node list = comgr_member(comgr_notes(binary), "amdhsa.kernels");
    struct buf kernel = {0};
    comgr_node each = 0;
    for (size_t index = 0; (each = comgr_item(list, index)); index++) {
        const comgr_node size = comgr_member(each, ".reqd_workgroup_size");
        record_add_text(&kernel, "name", text_of(each, ".name"));
        describe_arguments(comgr_member(each, ".args"), &kernel);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            record_add_text(&kernel, figures[i][0], text_of(each, figures[i][1]));
        /* A scalar register is spilled into a vector register, and not to memory. */
        uint64_t spilled = 0;
        parse_number(span_of(text_of(each, ".vgpr_spill_count")), &spilled);
        record_add_number(&kernel, "spills", 4 * spilled);
        record_add_number(&kernel, "code-size",
                          elf_find_function(binary, text_of(each, ".name")).size);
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

/* ---- Compiling ----
 *
 * Compiling through comgr, with the actions and options that the ROCm driver would use. */

enum {
    /* Versions of comgr. */
    FIRST_WITH_OBJECTS_5 = 205,
    FIRST_TO_ADD_LIBRARIES_ITSELF = 207,
};

/* What follows from a build's options and its chip. */
struct recipe_for_chip {
    const char *chip;
    unsigned version;
    const char *optimization;
    const char *standard;
    comgr_options given; /* the user's, as clang takes them */
};

static void add(comgr_options *list, const char *const *more)
{
    for (; *more; more++)
        TOOL_PUSH(list, *more);
}

static bool has(const struct recipe_for_chip *recipe, const char *const *patterns)
{
    VEC_EACH(option, &recipe->given)
        if (span_matches(span_of(*option), patterns))
            return true;
    return false;
}

static void take_flag(struct recipe_for_chip *recipe, const char *flag)
{
    const struct span text = span_of(flag);
    if (span_matches(text, NAME_LIST("-O0", "-O1", "-O2", "-O3", "-Os")))
        recipe->optimization = flag;
    else if (span_is(text, "-cl-opt-disable"))
        recipe->optimization = "-O0";
    else if (span_starts(text, "-Wf,"))
        TOOL_PUSH(&recipe->given, flag + strlen("-Wf,"));
    else if (span_is(text, "-cl-fast-relaxed-math"))
        add(&recipe->given,
            NAME_LIST(flag, "-D__FAST_RELAXED_MATH__=1", "-cl-unsafe-math-optimizations"));
    else if (!span_matches(text, NAME_LIST("-legacy", "-frontend=*", "-m64", "-fsc-*", "-x *",
                                           "-create-library", "-enable-link-options")))
        TOOL_PUSH(&recipe->given, flag);
    if (span_starts(text, "-cl-std="))
        recipe->standard = flag + strlen("-cl-std=");
}

static void take_options(struct recipe_for_chip *recipe, const struct build *build,
                         const char *text)
{
    static const char *const flags[] = {[OPTION_DEFINE] = "-D",
                                        [OPTION_UNDEFINE] = "-U",
                                        [OPTION_FOLDER] = "-I",
                                        [OPTION_INCLUDE] = "-include"};
    struct options options = {.dialect = build->plan->options.dialect,
                              .trusted = build->plan->options.trusted};
    options_parse(&options, &tool.arena, text, false);
    VEC_EACH(item, &options.items) {
        const bool is_quoted = span_starts(item->typed, "\"") && span_ends(item->typed, "\"");
        const char *value = is_quoted ? item->value : arena_copy(&tool.arena, item->typed);
        if (item->kind == OPTION_FLAG)
            take_flag(recipe, value);
        else if (item->kind != OPTION_SEPARATOR)
            add(&recipe->given, NAME_LIST(flags[item->kind], value));
    }
}

/* From gfx10 on, waves have 32 lanes, and a work-group may span two compute units. */
static bool has_wide_waves(const struct recipe_for_chip *recipe)
{
    return strlen(recipe->chip) < strlen("gfx1010");
}

static unsigned object_version(const struct recipe_for_chip *recipe)
{
    return recipe->version >= FIRST_WITH_OBJECTS_5 ? 5 : 4;
}

static comgr_options clang_options(const struct recipe_for_chip *recipe, const char *const *own)
{
    comgr_options list = {0};
    add(&list, NAME_LIST(recipe->optimization, "-cl-kernel-arg-info"));
    VEC_EACH(option, &recipe->given)
        TOOL_PUSH(&list, *option);
    add(&list, own);
    if (has_wide_waves(recipe))
        add(&list, NAME_LIST("-mcumode", "-mwavefrontsize64"));
    TOOL_PUSH(&list, tool_printf("-mcode-object-version=%u", object_version(recipe)));
    return list;
}

static comgr_options front_end_options(const struct recipe_for_chip *recipe,
                                       const struct target *target)
{
    struct buf extensions = {0};
    buf_printf(&extensions, "-cl-ext=+%s", record_text(buf_span(&target->fields), "extensions"));
    /* The compiler decides this one by the language's version. */
    buf_replace(&extensions, " cl_khr_depth_images", "");
    buf_replace(&extensions, " ", ",+");
    const char *version = device_macro(&tool.arena, NULL, target, span_of("__OPENCL_VERSION__"));
    return clang_options(
        recipe, NAME_LIST(tool_printf("-D__OPENCL_VERSION__=%s", version), "-D__IMAGE_SUPPORT__=1",
                          "-Xclang", tool_keep(&extensions).data, "-mllvm", "-amdgpu-prelink"));
}

static comgr_options library_options(const struct recipe_for_chip *recipe)
{
    comgr_options list = {0};
    if (has(recipe, NAME_LIST("-cl-fp32-correctly-rounded-divide-sqrt")))
        TOOL_PUSH(&list, "correctly_rounded_sqrt");
    if (has(recipe, NAME_LIST("-cl-denorms-are-zero")) ||
        span_starts(span_of(recipe->chip), "gfx8"))
        TOOL_PUSH(&list, "daz_opt");
    if (has(recipe, NAME_LIST("-cl-finite-math-only", "-cl-fast-relaxed-math")))
        TOOL_PUSH(&list, "finite_only");
    if (has(recipe, NAME_LIST("-cl-unsafe-math-optimizations")))
        TOOL_PUSH(&list, "unsafe_math");
    if (has_wide_waves(recipe) || has(recipe, NAME_LIST("-mwavefrontsize64")))
        TOOL_PUSH(&list, "wavefrontsize64");
    if (recipe->version >= FIRST_WITH_OBJECTS_5)
        TOOL_PUSH(&list, "code_object_v5");
    return list;
}

static void make_bitcode(struct comgr_chain *chain, const struct recipe_for_chip *recipe,
                         struct span source, const struct target *target)
{
    const comgr_options options = front_end_options(recipe, target);
    comgr_add(chain, COMGR_SOURCE, "CompileSource", source);
    comgr_run(chain, COMGR_ADD_HEADERS, options);
    comgr_run(chain,
              recipe->version < FIRST_TO_ADD_LIBRARIES_ITSELF ? COMGR_COMPILE
                                                              : COMGR_COMPILE_WITH_LIBRARIES,
              options);
}

static void make_executable(struct comgr_chain *chain, const struct recipe_for_chip *recipe)
{
    if (recipe->version < FIRST_TO_ADD_LIBRARIES_ITSELF)
        comgr_run(chain, COMGR_ADD_LIBRARIES, library_options(recipe));
    comgr_run(chain, COMGR_LINK_BITCODE, (comgr_options){0});
    comgr_run(chain, COMGR_GENERATE_CODE,
              clang_options(recipe, NAME_LIST("-Qunused-arguments", "-mllvm",
                                              "-amdgpu-internalize-symbols")));
    comgr_run(chain, COMGR_LINK_EXECUTABLE, (comgr_options){0});
}

static bool mentions_printf(const struct build *build)
{
    bool found = span_find(span_of(build->plan->option_text), "printf");
    VEC_EACH(node, &build->plan->scan.nodes)
        found = found || span_find((*node)->header->text, "printf");
    return found;
}

/* Debian 12's comgr deletes such calls without a word, where a user's driver would print. */
static bool drops_printf(const char *chip, const struct target *target)
{
    static bool is_known;
    static bool drops;
    if (is_known)
        return drops;
    const struct recipe_for_chip recipe = {chip, comgr_load(NULL), .optimization = "-O3"};
    struct buf log = {0};
    struct buf binary = {0};
    struct comgr_chain chain = {chip, COMGR_OPENCL_1_2, .log = &log};
    make_bitcode(&chain, &recipe, span_of("kernel void k(int n) { printf(\"%d\", n); }"), target);
    make_executable(&chain, &recipe);
    drops = !comgr_finish(&chain, COMGR_EXECUTABLE, &binary) ||
            !span_find(buf_span(&binary), "amdhsa.printf");
    is_known = true;
    buf_free(&log);
    buf_free(&binary);
    return drops;
}

static enum comgr_language language_of(const char *standard)
{
    if (span_starts(span_of(standard), "CL1."))
        return COMGR_OPENCL_1_2;
    return strcmp(standard, "CL2.0") == 0 ? COMGR_OPENCL_2_0 : COMGR_NO_LANGUAGE;
}

static cl_int amd_compile(const struct build *build, const struct driver_options *options,
                          struct product *product)
{
    const struct recipe *what = &build->plan->recipe;
    const struct target *target = build->plan->targets[0];
    struct recipe_for_chip recipe = {family_own_name(build), comgr_load(NULL), "-O3",
                                     .standard = "CL1.2"};
    if (build->plan->is_module)
        return CL_INVALID_OPERATION;
    /* The driver links with the options of the first input. */
    if (build->input_count)
        take_options(&recipe, build, build->inputs->unit->plan->option_text);
    take_options(&recipe, build, options->text);
    struct comgr_chain chain = {recipe.chip, language_of(recipe.standard), .log = &product->log};
    if (chain.language == COMGR_NO_LANGUAGE) {
        buf_printf(&product->log, "error: AMD's compiler does not take -cl-std=%s\n",
                   recipe.standard);
        return CL_INVALID_BUILD_OPTIONS;
    }

    for (size_t i = 0; i < build->input_count; i++)
        comgr_add(&chain, COMGR_BITCODE, tool_printf("LLVM Binary %zu", i),
                  buf_span(&build->inputs[i].unit->results.at[0]->product.binary));
    if (what->stage == STAGE_LINK) {
        comgr_run(&chain, COMGR_LINK_BITCODE, (comgr_options){0});
    } else {
        if (mentions_printf(build) && drops_printf(recipe.chip, target))
            TOOL_PUSH(&recipe.given, "-Dprintf=printf_is_dropped_by_this_build_of_comgr");
        make_bitcode(&chain, &recipe, what->source, target);
    }
    const bool is_executable = build->plan->is_executable;
    if (is_executable)
        make_executable(&chain, &recipe);
    if (!comgr_finish(&chain, is_executable ? COMGR_EXECUTABLE : COMGR_BITCODE, &product->binary))
        return stage_failure(what->stage);
    if (is_executable)
        code_object_describe(buf_span(&product->binary), &product->kernels);
    return CL_SUCCESS;
}

/* ---- The architectures ---- */

static const struct architecture architectures[] = {
    {"amd:gfx803", .cards = "Radeon RX 460 to 590, R9 Fury"},
    {"amd:gfx900", .cards = "Radeon RX Vega 56 and 64, Instinct MI25"},
    {"amd:gfx902", .cards = "Ryzen 2000G and 3000G"},
    {"amd:gfx906", .cards = "Radeon VII, Instinct MI50 and MI60"},
    {"amd:gfx908", .cards = "Instinct MI100"},
    {"amd:gfx90a", .cards = "Instinct MI210 and MI250"},
    {"amd:gfx90c", .cards = "Ryzen 4000 and 5000 with Vega graphics"},
    {"amd:gfx942", .cards = "Instinct MI300 and MI325"},
    {"amd:gfx950", .cards = "Instinct MI350 and MI355"},
    {"amd:gfx1010", .cards = "Radeon RX 5600 and 5700"},
    {"amd:gfx1011", .cards = "Radeon Pro V520 and 5600M"},
    {"amd:gfx1012", .cards = "Radeon RX 5300 and 5500"},
    {"amd:gfx1030", .cards = "Radeon RX 6800 to 6950, Pro W6800"},
    {"amd:gfx1031", .cards = "Radeon RX 6700 and 6750"},
    {"amd:gfx1032", .cards = "Radeon RX 6600 and 6650"},
    {"amd:gfx1033", .cards = "Steam Deck"},
    {"amd:gfx1034", .cards = "Radeon RX 6400 and 6500"},
    {"amd:gfx1035", .cards = "Radeon 660M and 680M"},
    {"amd:gfx1036", .cards = "Ryzen 7000 and 9000 for desktops"},
    {"amd:gfx1100", .cards = "Radeon RX 7900, Pro W7800 and W7900"},
    {"amd:gfx1101", .cards = "Radeon RX 7700 and 7800"},
    {"amd:gfx1102", .cards = "Radeon RX 7600"},
    {"amd:gfx1103", .cards = "Radeon 740M to 780M"},
    {"amd:gfx1150", .cards = "Radeon 880M and 890M"},
    {"amd:gfx1151", .cards = "Radeon 8050S and 8060S"},
    {"amd:gfx1152", .cards = "Radeon 840M and 860M"},
    {"amd:gfx1200", .cards = "Radeon RX 9060"},
    {"amd:gfx1201", .cards = "Radeon RX 9070"},
    {0},
};

/* As the ROCm driver lists them for a real device. */
static const char extensions[] =
    "cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics "
    "cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_byte_addressable_store "
    "cl_khr_fp16 "
    "cl_khr_gl_sharing cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2 "
    "cl_khr_image2d_from_buffer cl_khr_subgroups cl_khr_depth_images cl_amd_copy_buffer_p2p "
    "cl_amd_assembly_program";

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    const unsigned number = comgr_load(why);
    (void)driver;
    if (!number)
        return false;
    const char *version = tool_printf("comgr %u.%u", number / 100, number % 100);
    if (!comgr_knows(architecture->name + strlen("amd:")))
        return fail(why, FAULT_TOO_NEW, "it needs a later compiler than %s", version);
    record_add_text(record, "device-version", "OpenCL 2.0");
    record_add_text(record, "extensions", extensions);
    record_add_number(record, "images", 1);
    return family_use_compiler("AMD comgr", version, NAME_LIST(COMGR_NAMES), record, why);
}

const struct family family_amd = {
    .vendor = "amd",
    .architectures = architectures,
    .needs = "install AMD's comgr (Debian: libamd-comgr2; ROCm: comgr, with its lib folder in "
             "LD_LIBRARY_PATH)",
    .describe = describe,
    .compiler = amd_compile,
};

/* ---- Looking inside ----
 *
 * AMD's binary is a code object, which has only machine code and notes. An object has bitcode. */

static bool disassemble(const struct entry_content *entry, struct buf *text, struct error *why)
{
    const char *name = strstr(record_text(entry->section[SECTION_META], "device"), "gfx");
    if (!name)
        return fail(why, FAULT_INVALID, "its chip is not known");
    if (!comgr_load(NULL))
        return fail(why, FAULT_ABSENT, "libamd_comgr was not found (see 'clcc targets')");
    const char *chip = tool_printf("%.*s", (int)strcspn(name, ":+ "), name);
    struct elf_symbol symbol;
    for (size_t i = 0; elf_read_symbol(entry->section[SECTION_BINARY], i, &symbol); i++) {
        if (!symbol.is_function)
            continue;
        buf_printf(text, "%s%.*s:\n", text->size ? "\n" : "", SPAN_ARG(symbol.name));
        if (!comgr_disassemble(chip, symbol.bytes, text))
            return fail(why, FAULT_INVALID, "AMD's disassembler does not know %s", chip);
    }
    return true;
}

static struct span intermediate(struct span binary)
{
    return elf_find_section(binary, ".llvmir");
}

static void measure(const struct entry_content *entry, struct buf *kernels)
{
    if (comgr_load(NULL))
        code_object_describe(entry->section[SECTION_BINARY], kernels);
}

const struct inspector inspector_amd = {"amd", disassemble, intermediate, measure};
