/* Intel's GPUs, through ocloc. */
#include "backend/backend.h"
#include "backend/intel/zebin.h"
#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/map.h"
#include "cli/tool.h"
#include "flow/link.h"
#include "key/spirv.h"
#include "os/elf.h"
#include "os/tool/library.h"

/* ---- ocloc ----
 *
 * Intel's offline compiler for its GPUs, libocloc. It takes a command line, and files in memory. */

#define OCLOC_NAME "libocloc.so"

struct ocloc_file {
    const char *name;
    struct span bytes;
};

/* Fill in a zeroed call, run it, and free it. */
struct ocloc_call {
    VEC(const char *) arguments;
    VEC(struct ocloc_file) inputs;
    VEC(struct ocloc_file) outputs; /* among them "stdout.log" */
    struct arena arena;
};

/* From ocloc_api.h. Files come as a count and three arrays: contents, sizes and names. */
static int (*invoke)(unsigned count, const char **arguments, uint32_t source_count,
                     const char **sources, const uint64_t *source_sizes, const char **source_names,
                     uint32_t header_count, const char **headers, const uint64_t *header_sizes,
                     const char **header_names, uint32_t *output_count, char ***outputs,
                     uint64_t **output_sizes, char ***output_names);
static int (*free_outputs)(uint32_t *count, char ***outputs, uint64_t **sizes, char ***names);

/* Call this before anything else. */
static bool ocloc_load(struct error *why)
{
    void *library = library_open(OCLOC_NAME, BIND_WHEN_USED, why);
    invoke = library ? (__typeof__(invoke))library_symbol(library, "oclocInvoke", why) : NULL;
    free_outputs =
        invoke ? (__typeof__(free_outputs))library_symbol(library, "oclocFreeOutput", why) : NULL;
    return free_outputs != NULL;
}

/* `arguments` ends in NULL. */
static void ocloc_add(struct ocloc_call *call, const char *const *arguments)
{
    if (call->arguments.count == 0)
        VEC_PUSH(&call->arena, &call->arguments, "ocloc");
    for (; *arguments; arguments++)
        VEC_PUSH(&call->arena, &call->arguments, *arguments);
}

/* Adds the bytes under that name, and the option that names them. */
static void ocloc_add_file(struct ocloc_call *call, const char *name, struct span bytes)
{
    ocloc_add(call, NAME_LIST("-file", name));
    VEC_PUSH(&call->arena, &call->inputs, (struct ocloc_file){name, bytes});
}

/* Returns 0, or an error that is one of OpenCL's or ocloc's own. */
static int ocloc_run(struct ocloc_call *call)
{
    struct arena *arena = &call->arena;
    const size_t inputs = call->inputs.count;
    const char **sources = arena_alloc(arena, (inputs + 1) * sizeof *sources);
    const char **source_names = arena_alloc(arena, (inputs + 1) * sizeof *source_names);
    uint64_t *source_sizes = arena_alloc(arena, (inputs + 1) * sizeof *source_sizes);
    need_memory(!arena->failed);
    for (size_t i = 0; i < inputs; i++) {
        sources[i] = call->inputs.at[i].bytes.data;
        source_sizes[i] = call->inputs.at[i].bytes.size;
        source_names[i] = call->inputs.at[i].name;
    }

    uint32_t count = 0;
    char **outputs = NULL;
    char **names = NULL;
    uint64_t *sizes = NULL;
    const int status =
        invoke((unsigned)call->arguments.count, call->arguments.at, (uint32_t)inputs, sources,
               source_sizes, source_names, 0, NULL, NULL, NULL, &count, &outputs, &sizes, &names);
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(arena, &call->outputs,
                 (struct ocloc_file){
                     arena_copy(arena, span_of(names[i])),
                     {arena_copy(arena, (struct span){outputs[i], sizes[i]}), sizes[i]}});
    free_outputs(&count, &outputs, &sizes, &names);
    need_memory(!arena->failed);
    return status;
}

/* Returns the first output whose name ends in the suffix. It is empty if there is none. */
static struct span ocloc_output(const struct ocloc_call *call, const char *suffix)
{
    VEC_EACH(file, &call->outputs)
        if (span_ends(span_of(file->name), suffix))
            return file->bytes;
    return span_of("");
}

static void ocloc_free(struct ocloc_call *call)
{
    arena_free(&call->arena);
    *call = (struct ocloc_call){0};
}

/* ---- The family ---- */

static const struct architecture architectures[] = {
    {"intel:bdw", .cards = "HD and Iris of 5th generation Core (Broadwell)"},
    {"intel:skl", .cards = "HD 510 to 530, Iris 540 to 580 (Skylake)"},
    {"intel:kbl", .cards = "HD and UHD 610 to 630, Iris Plus 640 and 650 (Kaby Lake)"},
    {"intel:cfl", .cards = "UHD 610 to 630 (Coffee, Whiskey and Comet Lake)"},
    {"intel:apl", .cards = "HD 500 and 505 (Apollo Lake)"},
    {"intel:glk", .cards = "UHD 600 and 605 (Gemini Lake)"},
    {"intel:icllp", .cards = "UHD and Iris Plus of 10th generation Core (Ice Lake)"},
    {"intel:ehl", .cards = "UHD of Elkhart Lake and Jasper Lake"},
    {"intel:tgllp", .cards = "Iris Xe and UHD of 11th generation Core (Tiger Lake)"},
    {"intel:rkl", .cards = "UHD 730 and 750 (Rocket Lake)"},
    {"intel:adl-s", .cards = "UHD 710 to 770 (Alder and Raptor Lake for desktops)"},
    {"intel:adl-p", .cards = "Iris Xe and UHD (Alder and Raptor Lake for laptops)"},
    {"intel:adl-n", .cards = "UHD of the N100 and its relatives"},
    {"intel:dg1", .cards = "Iris Xe MAX"},
    {"intel:acm-g10", .cards = "Arc A580 to A770, Flex 170"},
    {"intel:acm-g11", .cards = "Arc A310 to A380, Flex 140"},
    {"intel:acm-g12", .cards = "Arc A530M and A570M, Pro A60"},
    {"intel:pvc", .cards = "Data Center GPU Max"},
    {"intel:mtl-u", .cards = "Core Ultra 100U and 200U, Core Ultra 200S"},
    {"intel:mtl-h", .cards = "Arc of Core Ultra 100H"},
    {"intel:arl-h", .cards = "Arc 130T and 140T"},
    {"intel:lnl-m", .cards = "Arc 130V and 140V"},
    {"intel:bmg-g21", .cards = "Arc B570 and B580, Pro B50 and B60"},
    {"intel:bmg-g31", .cards = "the larger Battlemage cards"},
    {"intel:ptl-h", .cards = "Panther Lake H"},
    {"intel:ptl-u", .cards = "Panther Lake U"},
    {0},
};

/* The driver gives these to its compiler too. */
#define INTERNAL_OPTIONS "-cl-intel-has-buffer-offset-arg -fpreserve-vec3-type"
#define COMPILER_NAME "ocloc "
#define LOG "stdout.log"

static const char *driver_version(void)
{
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("query", "OCL_DRIVER_VERSION"));
    ocloc_run(&call);
    const char *version = arena_copy(&tool.arena, ocloc_output(&call, "OCL_DRIVER_VERSION"));
    ocloc_free(&call);
    return tool_printf(COMPILER_NAME "%s", version);
}

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    (void)driver;
    if (!ocloc_load(why))
        return false;
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("ids", architecture->name + strlen("intel:")));
    const bool is_known = ocloc_run(&call) == 0;
    ocloc_free(&call);
    if (!is_known)
        return fail(why, FAULT_TOO_NEW, "%s does not know it", driver_version());
    return family_use_compiler(
        "Intel ocloc", driver_version(),
        NAME_LIST(OCLOC_NAME, "libigc.so.1 libigc.so.2", "libigdfcl.so.1 libigdfcl.so.2"), record,
        why);
}

static void begin_compile(struct ocloc_call *call, const struct build *build, const char *options)
{
    /* Without options, ocloc would look for a file that has some. */
    ocloc_add(call,
              NAME_LIST("compile", "-q", "-device", family_own_name(build), "-internal_options",
                        INTERNAL_OPTIONS, "-options", options && *options ? options : " "));
}

/* ocloc wants the NUL after a text. */
static void add_source(struct ocloc_call *call, struct span source)
{
    ocloc_add_file(call, "source.cl", (struct span){source.data, source.size + 1});
}

/* Appends the output to `out`, and what the compiler has said to the log, without ocloc's own
 * words. */
static bool finish(struct ocloc_call *call, const char *suffix, struct buf *out, struct buf *log)
{
    const bool done = ocloc_run(call) == 0 && ocloc_output(call, suffix).size;
    struct span lines = span_of(ocloc_output(call, LOG).data);
    for (struct span line; span_split(&lines, '\n', &line) && !span_starts(line, "Command was:");)
        if (!span_matches(line, NAME_LIST("", "Build failed with error*", "Linker execution has*")))
            buf_printf(log, "%.*s\n", SPAN_ARG(line));
    buf_add(out, ocloc_output(call, suffix));
    ocloc_free(call);
    return done;
}

/* A unit is kept as SPIR-V, and linking gives LLVM's bitcode. */
static bool link_units(const struct build *build, struct buf *linked, struct buf *log)
{
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("link", "-out", "linked.bc", "-out_format", "LLVM_BC"));
    for (size_t i = 0; i < build->input_count; i++)
        ocloc_add_file(&call, tool_printf("unit%zu", i),
                       buf_span(&build->inputs[i].unit->results.at[0]->product.binary));
    return finish(&call, "linked.bc", linked, log);
}

/* ocloc leaves this check to the driver, which also supplies a few symbols of its own. */
static bool is_complete(struct product *product)
{
    bool complete = true;
    struct elf_symbol symbol;
    for (size_t i = 1; elf_read_symbol(buf_span(&product->binary), i, &symbol); i++) {
        if (symbol.is_defined || span_matches(symbol.name, NAME_LIST("", "__*", "INTEL_*")))
            continue;
        buf_printf(&product->log, "error: unresolved external symbol %.*s\n",
                   SPAN_ARG(symbol.name));
        complete = false;
    }
    return complete;
}

/* `format` is NULL for an object. */
static bool run_compiler(const struct build *build, const char *options, struct span code,
                         const char *format, struct buf *out, struct buf *log)
{
    struct ocloc_call call = {0};
    begin_compile(&call, build, options);
    if (build->plan->recipe.stage == STAGE_LINK || build->plan->is_module) {
        ocloc_add(&call, NAME_LIST(build->plan->is_module ? "-spirv_input" : "-llvm_input"));
        ocloc_add_file(&call, "module", code);
    } else {
        add_source(&call, build->plan->recipe.source);
    }
    /* A driver would compile the intermediate code again if the machine code did not suit it. */
    ocloc_add(&call,
              format ? NAME_LIST("--format", format, "-exclude_ir") : NAME_LIST("-spv_only"));
    return finish(&call, format ? ".bin" : ".spv", out, log);
}

static bool make_binary(const struct build *build, const char *options, struct span code,
                        struct product *product)
{
    const struct target *target = build->plan->targets[0];
    if (!build->plan->is_executable)
        return run_compiler(build, options, code, NULL, &product->binary, &product->log);
    if (!run_compiler(build, options, code, "zebin", &product->binary, &product->log) ||
        !is_complete(product))
        return false;
    zebin_hide_symbol_table(&product->binary);
    zebin_describe(buf_span(&product->binary), &product->kernels);

    /* Later drivers need the zebin. The compiler's own release is safe only with the old format. */
    struct buf unused = {0};
    if (target->vendor->binary.crashes_at_argument_names(
            target->driver_version + strlen(COMPILER_NAME), buf_span(&product->binary)) &&
        !run_compiler(build, options, code, "patchtokens", &product->machine_code, &unused))
        buf_free(&product->machine_code);
    buf_free(&unused);
    return true;
}

static cl_int compile(const struct build *build, const struct driver_options *options,
                      struct product *product)
{
    const struct recipe *recipe = &build->plan->recipe;
    struct buf code = {0};
    bool done = true;
    if (recipe->stage == STAGE_LINK)
        done = link_units(build, &code, &product->log);
    else if (build->plan->is_module)
        done = spirv_write_constants(recipe->source, recipe->constants, &code);
    if (done && code.size && !build->plan->is_executable)
        buf_set(&product->binary, buf_span(&code));
    else if (done)
        done = make_binary(build, options->text, buf_span(&code), product);
    buf_free(&code);
    return done ? CL_SUCCESS : stage_failure(recipe->stage);
}

/* Returns a log with a warning for each of the names that is defined, or NULL. */
static const char *ask_for_macros(const struct build *build, struct span names)
{
    struct buf source = {0};
    struct buf log = {0};
    struct buf unused = {0};
    buf_add_text(&source, "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n");
    for (struct span name; span_split(&names, ' ', &name);)
        buf_printf(&source, "#ifdef %.*s\n#pragma message \"<%.*s=\" VALUE(%.*s) \">\"\n#endif\n",
                   SPAN_ARG(name), SPAN_ARG(name), SPAN_ARG(name));
    buf_add_text(&source, "kernel void k(void) {}\n");
    struct ocloc_call call = {0};
    /* The macros of optional features exist from this version on. */
    begin_compile(&call, build, "-cl-std=CL3.0");
    ocloc_add(&call, NAME_LIST("-spv_only"));
    add_source(&call, tool_keep(&source));
    const bool done = finish(&call, ".spv", &unused, &log);
    buf_free(&unused);
    const char *answers = tool_keep(&log).data;
    return done ? answers : NULL;
}

static const char *macro(const struct build *build, struct span name, struct span all_names)
{
    static struct map answers; /* architecture and name -> the log that tells its value */
    const char *chip = family_own_name(build);
    const struct span id = span_of(tool_printf("%s %.*s", chip, SPAN_ARG(name)));
    if (!map_get(&answers, id)) {
        const char *log = ask_for_macros(build, all_names);
        for (struct span each; log && span_split(&all_names, ' ', &each);)
            need_memory(map_put(&answers, &tool.arena,
                                span_of(tool_printf("%s %.*s", chip, SPAN_ARG(each))),
                                (void *)log));
    }
    const char *log = map_get(&answers, id);
    const char *opening = tool_printf("warning: <%.*s=", SPAN_ARG(name));
    const char *found = log ? strstr(log, opening) : NULL;
    if (!found)
        return log ? "" : NULL;
    return arena_copy(&tool.arena, span_until(found + strlen(opening), '>'));
}

const struct family family_intel_gpu = {
    .vendor = "intel-gpu",
    .architectures = architectures,
    .needs =
        "install Intel's ocloc (Debian 12: intel-opencl-icd; Intel's own packages: intel-ocloc)",
    .describe = describe,
    .compiler = compile,
    .macro = macro,
};
