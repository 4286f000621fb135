/* Compiling for AMD's GPUs through comgr, with the actions and options that the ROCm driver would
 * use. */
#include "backend/amd/chips.h"
#include "backend/amd/code_object.h"
#include "backend/amd/comgr.h"
#include "backend/backend.h"
#include "base/buf.h"
#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"
#include "flow/link.h"
#include "os/file.h"
#include "target/device_macros.h"

enum {
    /* Versions of comgr. */
    FIRST_WITH_OBJECTS_5 = 205,
    FIRST_TO_ADD_LIBRARIES_ITSELF = 207,
    FIRST_WITHOUT_IMAGE_FUNCTIONS = 300,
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
    const bool has_images = record_number(buf_span(&target->fields), "images");
    return clang_options(recipe,
                         NAME_LIST(tool_printf("-D__OPENCL_VERSION__=%s", version), "-Xclang",
                                   tool_keep(&extensions).data, "-mllvm", "-amdgpu-prelink",
                                   has_images ? "-D__IMAGE_SUPPORT__=1" : NULL));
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

/* comgr's precompiled header refers to a header of clang's on the disk, which is read for a macro
 * such as CLK_LOCAL_MEM_FENCE. Returns its path if the log says that it was not found, or else
 * NULL. In conda's build, stray bytes follow that path. */
static const char *lost_header(const struct buf *log)
{
    static const char opening[] = "malformed or corrupted AST file: 'could not find file '";
    static const char name[] = "/opencl-c-base.h";
    const char *start = span_find(buf_span(log), opening);
    const char *end = start ? strstr(start, name) : NULL;
    return end ? arena_copy(&tool.arena, span_between(start + strlen(opening), end + strlen(name)))
               : NULL;
}

/* `header` takes the place of the precompiled one, unless it is NULL. */
static void run_front_end(struct comgr_chain *chain, const struct recipe_for_chip *recipe,
                          struct span source, const struct target *target, const char *header)
{
    comgr_options options = front_end_options(recipe, target);
    /* clang then declares the functions that no header has. Debian's precompiled one of comgr 3
     * lacks those for images under OpenCL C 1.2, which a device with images must have. */
    if (header || recipe->version >= FIRST_WITHOUT_IMAGE_FUNCTIONS)
        add(&options, NAME_LIST("-Xclang", "-fdeclare-opencl-builtins"));
    comgr_add(chain, COMGR_SOURCE, "CompileSource", source);
    if (header)
        add(&options, NAME_LIST("-isystem", path_folder(&tool.arena, header), "-Xclang",
                                "-finclude-default-header"));
    else
        comgr_run(chain, COMGR_ADD_HEADERS, options);
    comgr_run(chain,
              recipe->version < FIRST_TO_ADD_LIBRARIES_ITSELF ? COMGR_COMPILE
                                                              : COMGR_COMPILE_WITH_LIBRARIES,
              options);
}

static void make_bitcode(struct comgr_chain *chain, const struct recipe_for_chip *recipe,
                         struct span source, const struct target *target)
{
    run_front_end(chain, recipe, source, target, NULL);
    const char *header = chain->failed ? lost_header(chain->log) : NULL;
    if (!header || !file_exists(header))
        return;
    comgr_finish(chain, COMGR_BITCODE, chain->log);
    chain->failed = false;
    buf_resize(chain->log, 0);
    run_front_end(chain, recipe, source, target, header);
}

static void add_libraries(struct comgr_chain *chain, const struct recipe_for_chip *recipe)
{
    if (recipe->version < FIRST_TO_ADD_LIBRARIES_ITSELF)
        comgr_run(chain, COMGR_ADD_LIBRARIES, library_options(recipe));
    comgr_run(chain, COMGR_LINK_BITCODE, (comgr_options){0});
}

static comgr_options back_end_options(const struct recipe_for_chip *recipe)
{
    return clang_options(recipe,
                         NAME_LIST("-Qunused-arguments", "-mllvm", "-amdgpu-internalize-symbols"));
}

static void make_executable(struct comgr_chain *chain, const struct recipe_for_chip *recipe)
{
    comgr_run(chain, COMGR_GENERATE_CODE, back_end_options(recipe));
    comgr_run(chain, COMGR_LINK_EXECUTABLE, (comgr_options){0});
}

/* Only the code generator knows the spills of a function that is no kernel. So for the few programs
 * that have such a function, it runs a second time, and stops when it has laid out the stacks. */
static void describe_kernels(const struct recipe_for_chip *recipe, struct span bitcode,
                             struct product *product)
{
    struct buf frames = {0};
    struct buf unused = {0};
    if (code_object_hides_spills(buf_span(&product->binary))) {
        struct comgr_chain chain = {recipe->chip, .log = &unused};
        comgr_add(&chain, COMGR_BITCODE, "linked.bc", bitcode);
        comgr_options options = back_end_options(recipe);
        add(&options, NAME_LIST("-mllvm", "-stop-after=prologepilog"));
        comgr_run(&chain, COMGR_GENERATE_ASSEMBLY, options);
        comgr_finish(&chain, COMGR_SOURCE, &frames);
    }
    code_object_describe(buf_span(&product->binary), recipe->chip, buf_text(&frames),
                         &product->kernels);
    buf_free(&frames);
    buf_free(&unused);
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
    add_libraries(&chain, &recipe);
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

#define CLANG_HEADERS "libclang-common-15-dev"

/* Neither Debian 12's package of comgr nor conda's depends on the one that has the header. */
static cl_int explain_failure(enum stage stage, struct buf *log)
{
    const char *header = lost_header(log);
    if (!header)
        return stage_failure(stage);
    buf_resize(log, 0);
    buf_printf(log,
               "AMD's compiler lacks %s: install it (Debian 12: " CLANG_HEADERS
               "; conda: clang-N, for the N in that path)\n",
               header);
    return CL_COMPILER_NOT_AVAILABLE;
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
        if (plan_holds_text(build->plan, "printf") && drops_printf(recipe.chip, target))
            TOOL_PUSH(&recipe.given, "-Dprintf=printf_is_dropped_by_this_build_of_comgr");
        make_bitcode(&chain, &recipe, what->source, target);
    }
    if (!build->plan->is_executable)
        return comgr_finish(&chain, COMGR_BITCODE, &product->binary)
                   ? CL_SUCCESS
                   : explain_failure(what->stage, &product->log);

    struct buf bitcode = {0};
    add_libraries(&chain, &recipe);
    comgr_peek(&chain, COMGR_BITCODE, &bitcode);
    make_executable(&chain, &recipe);
    const bool done = comgr_finish(&chain, COMGR_EXECUTABLE, &product->binary);
    if (done)
        describe_kernels(&recipe, buf_span(&bitcode), product);
    buf_free(&bitcode);
    return done ? CL_SUCCESS : explain_failure(what->stage, &product->log);
}

/* ---- The family ---- */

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
    const char *chip = architecture->name + strlen("amd:");
    const struct amd_design *design = amd_design_of(chip);
    if (!comgr_knows(chip))
        return fail(why, FAULT_TOO_NEW, "it needs a later compiler than %s", version);
    record_add_text(record, "device-version",
                    span_starts(span_of(chip), "gfx8") ? "OpenCL 1.2" : "OpenCL 2.0");
    record_add_text(record, "extensions", extensions);
    record_add_number(record, "images", !design->lacks_images);
    record_add_number(record, "local-memory", (uint64_t)design->local_kib * 1024);
    return family_use_compiler("AMD comgr", version, NAME_LIST(COMGR_NAMES), record, why);
}

/* Those of cl_amd_media_ops and cl_amd_media_ops2 that move bits, for every width of vector.
 * OpenCL C 1.1 has no static functions. */
static const char built_ins[] =
    "#define amd_bitalign clcc_bitalign\n"
    "#define amd_bytealign clcc_bytealign\n"
    "#define amd_bfe clcc_bfe\n"
    "#define amd_bfm clcc_bfm\n"
    "#define CLCC_OWN __attribute__((overloadable, internal_linkage))\n"
    "#define CLCC_FIELD(T, U) CLCC_OWN T amd_bfe(T a, U start, U size) {"
    "    start &= 31u; size &= 31u; U kept = min(size, 32u - start);"
    "    return size == 0u ? (T)0 : as_##T(as_##U(a) << (32u - start - kept)) >> (32u - kept); }\n"
    "#define CLCC_BITS(U, I) CLCC_FIELD(U, U) CLCC_FIELD(I, U)"
    "    CLCC_OWN U amd_bitalign(U a, U b, U n) { return b >> n | a << 1 << (31u - (n & 31u)); }"
    "    CLCC_OWN U amd_bytealign(U a, U b, U n) { return amd_bitalign(a, b, n * 8u); }"
    "    CLCC_OWN U amd_bfm(U size, U start) { return (((U)1 << size) - 1u) << start; }\n"
    "CLCC_BITS(uint, int) CLCC_BITS(uint2, int2) CLCC_BITS(uint3, int3) CLCC_BITS(uint4, int4)\n"
    "CLCC_BITS(uint8, int8) CLCC_BITS(uint16, int16)\n";

const struct family family_amd = {
    .vendor = "amd",
    .architectures = amd_architectures,
    .needs = "install AMD's comgr (Debian 12: libamd-comgr2 and " CLANG_HEADERS
             "; ROCm: comgr, with its lib folder in LD_LIBRARY_PATH)",
    .needs_newer =
        "run 'micromamba create -p DIR -c conda-forge rocm-comgr clang-19' and put DIR/lib into "
        "LD_LIBRARY_PATH, or use a later ROCm or Debian (libamd-comgr3)",
    .describe = describe,
    .cards = cards_amd,
    .built_ins = built_ins,
    .built_in_prefix = "amd_b",
    .compiler = amd_compile,
};
