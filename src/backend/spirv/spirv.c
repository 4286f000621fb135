/* SPIR-V, through clang, the translator llvm-spirv and the validator spirv-val. A unit is kept as
 * LLVM's bitcode. */
#include "key/spirv.h"
#include "backend/backend.h"
#include "backend/clang.h"
#include "backend/spirv/module.h"
#include "base/map.h"
#include "base/record.h"
#include "cli/tool.h"
#include "pack/offers.h"

#define VALIDATOR "spirv-val"

static const struct architecture architectures[] = {
    {ARCHITECTURE_SPIRV, .cards = "any device that takes SPIR-V, when a pack has no source"},
    {0},
};

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    const struct clang *clang = clang_find();
    (void)architecture, (void)driver;
    if (!clang || !clang->translator)
        return fail(why, FAULT_ABSENT, "PATH has no clang with an llvm-spirv of the same version");
    const char *validator = subprocess_find(VALIDATOR);
    if (!validator)
        return fail(why, FAULT_ABSENT, "PATH has no " VALIDATOR);
    record_add_text(record, "device-version", "OpenCL 3.0");
    record_add_text(record, "extensions",
                    "cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store "
                    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
                    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
                    "cl_khr_3d_image_writes cl_khr_depth_images cl_khr_subgroups");
    record_add_text(
        record, "features",
        "__opencl_c_fp64 __opencl_c_images __opencl_c_int64 __opencl_c_3d_image_writes "
        "__opencl_c_read_write_images __opencl_c_subgroups __opencl_c_generic_address_space "
        "__opencl_c_program_scope_global_variables");
    record_add_number(record, "images", 1);
    record_add_number(record, TARGET_VALIDATES, 1);
    return family_use_compiler(CLANG_PLATFORM, clang->version,
                               NAME_LIST(clang->path, clang->translator, validator), record, why);
}

static bool make_bitcode(const struct build *build, const struct driver_options *options,
                         struct buf *bitcode, struct buf *log)
{
    const struct recipe *recipe = &build->plan->recipe;
    name_list command = {0};
    struct buf module = {0};
    if (!build->plan->is_module)
        return clang_compile(build, options, NAME_LIST("-c"), bitcode, log);
    subprocess_add(&command, NAME_LIST(clang_find()->translator, "-r", "-", "-o", "-"));
    const bool done = spirv_write_constants(recipe->source, recipe->constants, &module) &&
                      subprocess_run(command, buf_span(&module), bitcode, log);
    buf_free(&module);
    return done;
}

static bool translate(struct span bitcode, struct product *product)
{
    name_list command = {0};
    subprocess_add(&command,
                   NAME_LIST(clang_find()->translator, "--spirv-max-version=1.2", "-", "-o", "-"));
    const bool done = subprocess_run(command, bitcode, &product->binary, &product->log);
    module_mend(&product->binary);
    return done;
}

/* Refuses what a driver would refuse, and notes what the module needs of a device. */
static bool examine(struct product *product)
{
    const struct span module = buf_span(&product->binary);
    name_list command = {0};
    struct buf text = {0};
    subprocess_add(&command, NAME_LIST(subprocess_find(VALIDATOR), "-"));
    if (!subprocess_run(command, module, &text, &text)) {
        buf_replace(&text, "error: ", "");
        buf_printf(&product->log, "error: the module is not valid SPIR-V: %s",
                   tool_keep(&text).data);
        return false;
    }
    buf_free(&text);
    module_list_imports(module, &text);
    const struct span missing = tool_keep(&text);
    struct span names = missing;
    for (struct span name; span_split(&names, ' ', &name);)
        buf_printf(&product->log, "error: unresolved external symbol %.*s\n", SPAN_ARG(name));
    module_list_needs(module, &product->assumes);
    return missing.size == 0;
}

static cl_int compile(const struct build *build, const struct driver_options *options,
                      struct product *product)
{
    const struct recipe *recipe = &build->plan->recipe;
    struct buf bitcode = {0};
    bool done = false;
    if (!clang_takes_options(build->plan, &product->log))
        return CL_INVALID_BUILD_OPTIONS;
    if (!build->plan->is_executable)
        done = make_bitcode(build, options, &product->binary, &product->log);
    else if (build->plan->is_module)
        done = spirv_write_constants(recipe->source, recipe->constants, &product->binary);
    else
        done = make_bitcode(build, options, &bitcode, &product->log) &&
               translate(buf_span(&bitcode), product);
    buf_free(&bitcode);
    done = done && (!build->plan->is_executable || examine(product));
    return done ? CL_SUCCESS : stage_failure(recipe->stage);
}

/* Gives a #define for each macro, or NULL. */
static const char *all_macros(const struct build *build, const char *standard)
{
    static struct map lists;
    const char *list = map_get(&lists, span_of(standard));
    if (list)
        return list;
    struct buf text = {0};
    name_list command = clang_command(clang_find(), build->plan);
    subprocess_add(&command, NAME_LIST("-E", "-dM", standard));
    const bool done = subprocess_run(command, span_of(""), &text, &text);
    list = tool_keep(&text).data;
    need_memory(!done ||
                map_put(&lists, &tool.arena, span_of(tool_printf("%s", standard)), (void *)list));
    return done ? list : NULL;
}

static const char *value_under(const struct build *build, const char *standard, struct span name)
{
    const char *list = all_macros(build, tool_printf("-cl-std=%s", standard));
    const char *opening = tool_printf("#define %.*s ", SPAN_ARG(name));
    const char *found = list ? strstr(list, opening) : NULL;
    if (!found)
        return list ? "" : NULL;
    return arena_copy(&tool.arena, span_until(found + strlen(opening), '\n'));
}

/* clang's own header defines more than it is told to. */
static const char *macro(const struct build *build, struct span name)
{
    const char *value = value_under(build, standard_of(build->plan), name);
    /* A device has its features whatever the language's version. */
    return value && !*value && span_starts(name, "__opencl_c_") ? value_under(build, "CL3.0", name)
                                                                : value;
}

const struct family family_spirv = {
    .vendor = "other",
    .architectures = architectures,
    .needs = "install clang and llvm-spirv, and SPIRV-Tools (Debian 12: clang-15 llvm-spirv-15 "
             "spirv-tools)",
    .describe = describe,
    .compiler = compile,
    .macro = macro,
};
