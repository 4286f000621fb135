/* Intel's GPUs, through ocloc. */
#include <stdio.h>

#include "backend/backend.h"
#include "backend/intel/chips.h"
#include "backend/intel/zebin.h"
#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "flow/link.h"
#include "key/spirv.h"
#include "os/elf.h"
#include "os/tool/library.h"
#include "pool/channel.h"
#include "vendor/intel.h"

/* ---- ocloc ----
 *
 * Intel's offline compiler for its GPUs, libocloc. It takes a command line, and files in memory. */

#define OCLOC_NAME "libocloc.so"

enum {
    OCLOC_BAD_COMMAND = -5150
};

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

#define COMPILER_NAME "ocloc "
#define LOG "stdout.log"

/* Returns "" if ocloc does not know the question. `chip` may be NULL. */
static const char *query(const char *name, const char *chip)
{
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("query", name, chip ? "-device" : NULL, chip));
    /* Only what it prints is text for every question about a chip. */
    const struct span output =
        ocloc_run(&call) == 0 ? ocloc_output(&call, chip ? LOG : name) : span_of("");
    const char *answer = arena_copy(&tool.arena, span_trim(span_of(output.data)));
    ocloc_free(&call);
    return answer;
}

static bool knows_chip(const char *chip)
{
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("ids", chip));
    const bool is_known = ocloc_run(&call) == 0;
    ocloc_free(&call);
    return is_known;
}

/* Adds what the driver would answer about the device. */
static void write_device(struct buf *record, const char *architecture, const char *told)
{
    const struct intel_design *design = intel_design_of(architecture);
    struct buf extensions = {0};
    struct buf features = {0};
    struct span rest =
        span_of(*told ? query("CL_DEVICE_OPENCL_C_FEATURES", strchr(architecture, ':') + 1)
                      : intel_old_features(design));
    for (struct span feature, name; span_split(&rest, ' ', &feature);)
        if (span_split(&feature, ':', &name))
            words_add(&features, name);
    const bool has_images = words_hold(buf_span(&features), span_of("__opencl_c_images"));
    words_add(&extensions, span_of(*told ? told : intel_old_extensions(design)));
    /* The driver adds those that are about its surroundings. */
    words_add(&extensions, span_of("cl_khr_pci_bus_info"));
    if (has_images)
        words_add(&extensions, span_of("cl_intel_sharing_format_query"));
    if (has_images && *told)
        words_add(&extensions, span_of("cl_khr_gl_sharing cl_khr_gl_depth_images cl_khr_gl_event "
                                       "cl_khr_gl_msaa_sharing"));
    record_add_text(record, "device-version", "OpenCL 3.0");
    record_add(record, "extensions", tool_keep(&extensions));
    record_add(record, "features", tool_keep(&features));
    record_add_number(record, "images", has_images);
    record_add_number(record, "max-work-group-size", design->largest_group);
    record_add_number(record, "local-memory", (uint64_t)design->local_kib * 1024);
    record_add_number(record, "waves",
                      (uint64_t)design->subslices * design->engines * design->threads);
}

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    (void)driver;
    if (!ocloc_load(why))
        return false;
    const char *chip = strchr(architecture->name, ':') + 1;
    const char *version = tool_printf(COMPILER_NAME "%s", query("OCL_DRIVER_VERSION", NULL));
    const char *answer = query("CL_DEVICE_EXTENSIONS", chip);
    const char *extensions = span_starts(span_of(answer), "cl_") ? answer : "";
    /* Releases after 24.35 have dropped the designs before Tiger Lake, whose groups are smaller. */
    if (!*extensions && !knows_chip(chip))
        return knows_chip("skl") || intel_design_of(architecture->name)->largest_group != 256
                   ? fail(why, FAULT_TOO_NEW, "it needs a later compiler than %s", version)
                   : fail(why, FAULT_INVALID,
                          "%s has dropped it; use a release up to 24.35 (Debian 12: "
                          "intel-opencl-icd)",
                          version);
    write_device(record, architecture->name, extensions);
    return family_use_compiler(
        "Intel ocloc", version,
        NAME_LIST(OCLOC_NAME, "libigc.so.1 libigc.so.2", "libigdfcl.so.1 libigdfcl.so.2"), record,
        why);
}

static bool takes_name(const char *name)
{
    return intel_gpu_version(name) != 0;
}

/* What the driver tells its compiler beside the build's options. */
static const char *internal_options(const struct build *build)
{
    const struct span record = buf_span(&build->plan->targets[0]->fields);
    const char *standard = standard_of(build->plan);
    struct buf names = {0};
    buf_printf(&names, "-cl-ext=-all %s", record_text(record, "extensions"));
    if (span_matches(span_of(standard), NAME_LIST("CL3.*", "CLC++2021")))
        buf_printf(&names, " %s", record_text(record, "features"));
    else if (span_starts(span_of(standard), "CL2."))
        buf_add_text(&names, " cl_khr_3d_image_writes");
    else if (span_matches(span_of(standard), NAME_LIST("CL1.0", "CL1.1")))
        buf_replace(&names, " cl_khr_gl_msaa_sharing", "");
    buf_replace(&names, " ", ",+");
    return tool_printf("%s -cl-intel-has-buffer-offset-arg -fpreserve-vec3-type",
                       tool_keep(&names).data);
}

/* ocloc wants the NUL after a text. */
static void add_source(struct ocloc_call *call, struct span source)
{
    ocloc_add_file(call, "source.cl", (struct span){source.data, source.size + 1});
}

/* Appends the output to `out`, and what the compiler has said to the log, without ocloc's own
 * words. It returns ocloc's status. */
static int finish(struct ocloc_call *call, const char *suffix, struct buf *out, struct buf *log)
{
    const int status = ocloc_run(call);
    const struct span output = ocloc_output(call, suffix);
    const bool has_output = output.size > 0;
    struct span lines = span_of(ocloc_output(call, LOG).data);
    for (struct span line; span_split(&lines, '\n', &line) && !span_starts(line, "Command was:");)
        if (!span_matches(line, NAME_LIST("", "Build failed with error*", "Build succeeded*",
                                          "Compilation from IR*", "Linker execution has*")))
            buf_printf(log, "%.*s\n", SPAN_ARG(line));
    buf_add(out, output);
    ocloc_free(call);
    return status || has_output ? status : CL_BUILD_PROGRAM_FAILURE;
}

/* A unit is kept as SPIR-V, and linking gives LLVM's bitcode. */
static bool link_units(const struct build *build, struct buf *linked, struct buf *log)
{
    struct ocloc_call call = {0};
    ocloc_add(&call, NAME_LIST("link", "-out", "linked.bc", "-out_format", "LLVM_BC"));
    for (size_t i = 0; i < build->input_count; i++)
        ocloc_add_file(&call, tool_printf("unit%zu", i),
                       buf_span(&build->inputs[i].unit->results.at[0]->product.binary));
    return finish(&call, "linked.bc", linked, log) == 0;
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

/* `form` has the arguments that say what to make. Its -q would drop the warnings. */
static int call_compiler(const struct build *build, const char *options, struct span code,
                         const char *const *form, struct buf *out, struct buf *log)
{
    struct ocloc_call call = {0};
    /* Without options, ocloc would look for a file that has some. */
    ocloc_add(&call,
              NAME_LIST("compile", "-device", family_own_name(build), "-internal_options",
                        internal_options(build), "-options", options && *options ? options : " "));
    if (build->plan->recipe.stage == STAGE_LINK || build->plan->is_module) {
        ocloc_add(&call, NAME_LIST(build->plan->is_module ? "-spirv_input" : "-llvm_input"));
        ocloc_add_file(&call, "module", code);
    } else {
        add_source(&call, build->plan->recipe.source);
    }
    ocloc_add(&call, form);
    return finish(&call, build->plan->is_executable ? ".bin" : ".spv", out, log);
}

/* ocloc's default for recent chips is "bindless" code, which the OpenCL driver refuses. An ocloc
 * that lacks the option, or a chip that lacks the other mode, refuses the command before it
 * compiles. */
static bool run_compiler(const struct build *build, const char *options, struct span code,
                         const char *format, struct buf *out, struct buf *log)
{
    /* A driver would compile the intermediate code again if the machine code did not suit it. */
    const char *const *form =
        NAME_LIST("-stateful_address_mode", "bindful", "--format", format, "-exclude_ir");
    const size_t said = log->size;
    const int status = call_compiler(build, options, code, form, out, log);
    if (status != OCLOC_BAD_COMMAND)
        return status == 0;
    struct buf usage = {0};
    fflush(stdout);
    channel_take_output(FILE_STDERR, &usage);
    buf_free(&usage);
    buf_resize(log, said);
    return call_compiler(build, options, code, form + 2, out, log) == 0;
}

/* The driver checks this when it loads the code, as the last part of a build. */
static bool fits_local_memory(const struct target *target, struct product *product)
{
    const uint64_t most = record_number(buf_span(&target->fields), "local-memory");
    struct cursor cursor = {.rest = buf_span(&product->kernels)};
    bool fits = true;
    for (struct span kernel; most && record_next_named(&cursor, "kernel", &kernel);) {
        if (record_number(kernel, "local-memory") <= most)
            continue;
        buf_printf(&product->log,
                   "error: the kernel %s needs %s bytes of local memory, and the device has %s\n",
                   record_text(kernel, "name"), record_text(kernel, "local-memory"),
                   record_text(buf_span(&target->fields), "local-memory"));
        fits = false;
    }
    return fits;
}

/* Adds what the driver would work out. Where a subslice has sixteen engines, they work in pairs. A
 * narrow kernel with the large set of registers gets work-groups of half the size. */
static void add_group_sizes(const struct target *target, struct buf *kernels)
{
    const struct intel_design *design = intel_design_of(target->aim);
    struct cursor cursor = {.rest = tool_keep(kernels)};
    struct buf kernel = {0};
    for (struct span known; record_next_named(&cursor, "kernel", &known);) {
        const uint64_t width = record_number(known, "simd-width");
        buf_set(&kernel, known);
        record_add_number(&kernel, "size-multiple", design->engines == 16 ? 2 * width : width);
        if (design->largest_group && width < 32 && record_number(known, "registers") == 256)
            record_add_number(&kernel, "work-group-size", design->largest_group / 2);
        record_add_buf(kernels, "kernel", &kernel);
    }
    buf_free(&kernel);
}

static cl_int make_binary(const struct build *build, const char *options, struct span code,
                          struct product *product)
{
    const struct target *target = build->plan->targets[0];
    const cl_int failure = stage_failure(build->plan->recipe.stage);
    if (!build->plan->is_executable)
        return call_compiler(build, options, code, NAME_LIST("-spv_only"), &product->binary,
                             &product->log)
                   ? failure
                   : CL_SUCCESS;
    if (!run_compiler(build, options, code, "zebin", &product->binary, &product->log) ||
        !is_complete(product))
        return failure;
    zebin_hide_symbol_table(&product->binary);
    zebin_describe(buf_span(&product->binary), buf_text(&product->log), &product->kernels);
    add_group_sizes(target, &product->kernels);
    if (!fits_local_memory(target, product))
        return CL_OUT_OF_RESOURCES;

    /* Later drivers need the zebin. The compiler's own release is safe only with the old format,
     * whose code and warnings differ a little. */
    struct buf log = {0};
    if (!target->vendor->binary.crashes_at_argument_names(
            target->driver_version + strlen(COMPILER_NAME), buf_span(&product->binary)))
        return CL_SUCCESS;
    if (run_compiler(build, options, code, "patchtokens", &product->machine_code, &log))
        buf_set(&product->log, buf_span(&log));
    else
        buf_free(&product->machine_code);
    buf_free(&log);
    return CL_SUCCESS;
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
    cl_int status = done ? CL_SUCCESS : stage_failure(recipe->stage);
    if (done && code.size && !build->plan->is_executable)
        buf_set(&product->binary, buf_span(&code));
    else if (done)
        status = make_binary(build, options->text, buf_span(&code), product);
    buf_free(&code);
    return status;
}

const struct family family_intel_gpu = {
    .vendor = "intel-gpu",
    .architectures = intel_architectures,
    .needs = "install Intel's ocloc (Debian 12: intel-opencl-icd; later releases, Ubuntu and "
             "Intel's own packages: intel-ocloc and intel-opencl-icd)",
    .needs_newer = "install intel-ocloc and intel-opencl-icd from Debian testing, or from "
                   "github.com/intel/compute-runtime/releases",
    .describe = describe,
    .cards = cards_intel,
    .takes_name = takes_name,
    .compiler = compile,
};
