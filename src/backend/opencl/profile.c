/* Profiles: the least that a version of OpenCL guarantees, with clang as the compiler. They make no
 * code. What a project requires beyond that follows the name, as in "opencl:1.2+cl_khr_fp64". */
#include "backend/backend.h"
#include "backend/clang.h"
#include "backend/opencl/forms.h"
#include "backend/opencl/ir.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"

static const struct architecture architectures[] = {
    {"opencl:1.2", .cards = "what every device of OpenCL 1.2 must take; it makes no code"},
    {"opencl:2.0", .cards = "the same for OpenCL 2.0"},
    {"opencl:3.0-minimal", .cards = "the same for OpenCL 3.0, without its optional features"},
    {0},
};

/* ---- What a name stands for ---- */

/* Every device has had these since OpenCL 1.1. */
#define CORE_EXTENSIONS                                                                            \
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "                              \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics"

#define FEATURE "__opencl_c_"
#define IMAGES FEATURE "images"

static const char known_features[] =
    "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device "
    "atomic_scope_all_devices device_enqueue fp64 generic_address_space images int64 "
    "integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed "
    "kernel_clock_scope_device "
    "kernel_clock_scope_sub_group kernel_clock_scope_work_group pipes "
    "program_scope_global_variables read_write_images subgroups work_group_collective_functions";

/* A device that has the first must have the others. Each row comes before those that it leads to.
 */
static const char *const implied[][2] = {
    {"cl_khr_fp64", FEATURE "fp64"},
    {FEATURE "fp64", "cl_khr_fp64"},
    {"cl_khr_subgroups", FEATURE "subgroups"},
    {"cl_khr_3d_image_writes", FEATURE "3d_image_writes"},
    {FEATURE "3d_image_writes", "cl_khr_3d_image_writes " IMAGES},
    {FEATURE "read_write_images", IMAGES},
    {FEATURE "pipes", FEATURE "generic_address_space"},
    {FEATURE "device_enqueue",
     FEATURE "generic_address_space " FEATURE "program_scope_global_variables"},
};

struct profile {
    struct span base;    /* the name without what is required */
    const char *version; /* "1.2" */
    struct span extensions;
    struct span features;
    bool has_images;
};

static struct profile profile_named(const char *name)
{
    struct profile profile = {span_until(name, '+'),
                              .version = tool_printf("%.3s", strchr(name, ':') + 1)};
    struct buf names = {0};
    struct buf lists[2] = {{0}};
    buf_printf(&names, CORE_EXTENSIONS " " FEATURE "int64%s", span_end(profile.base));
    buf_replace(&names, "+", " ");
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (words_hold(buf_span(&names), span_of(implied[i][0])))
            words_add(&names, span_of(implied[i][1]));
    profile.has_images = words_hold(buf_span(&names), span_of(IMAGES));
    if (profile.has_images && *profile.version == '2')
        words_add(&names, span_of("cl_khr_3d_image_writes cl_khr_depth_images "
                                  "cl_khr_image2d_from_buffer"));
    struct span rest = tool_keep(&names);
    for (struct span word; span_split(&rest, ' ', &word);)
        words_add(&lists[span_starts(word, FEATURE)], word);
    profile.extensions = tool_keep(&lists[0]);
    profile.features = tool_keep(&lists[1]);
    return profile;
}

static bool can_be_required(struct span word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!is_letter(word.data[i]) && !is_digit(word.data[i]) && word.data[i] != '_')
            return false;
    if (span_starts(word, FEATURE))
        return words_hold(span_of(known_features), span_after(word, strlen(FEATURE)));
    return span_starts(word, "cl_") && span_has_any(span_after(word, strlen("cl_")), "_");
}

static bool takes_name(const char *name)
{
    const struct span base = span_until(name, '+');
    struct span rest = span_of(span_end(base));
    struct span word;
    bool is_sound = false;
    for (const struct architecture *each = architectures; each->name; each++)
        is_sound |= span_is(base, each->name);
    for (span_split(&rest, '+', &word); span_split(&rest, '+', &word);)
        is_sound &= can_be_required(word);
    return is_sound && !span_ends(span_of(name), "+");
}

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    const struct profile profile = profile_named(architecture->name);
    const struct clang *clang = clang_find();
    (void)driver;
    if (!clang || clang->major < CLANG_OLDEST)
        return fail(why, FAULT_ABSENT, "PATH has no clang of version %d or later", CLANG_OLDEST);
    record_add_text(record, "device-version", tool_printf("OpenCL %s", profile.version));
    record_add(record, "extensions", profile.extensions);
    record_add(record, "features", profile.features);
    record_add_number(record, "images", profile.has_images);
    record_add_number(record, CLANG_ADDS_NOTHING, 1);
    /* The specification guarantees only one work-item, which would refuse every required size. */
    record_add_number(record, "max-work-group-size", 256);
    record_add_number(record, "local-memory", 32 << 10);
    record_add_number(record, "constant-memory", 64 << 10);
    record_add_number(record, "argument-bytes", 1024);
    record_add_number(record, "constant-arguments", 8);
    record_add_number(record, "read-images", 128);
    record_add_number(record, "written-images", *profile.version == '1' ? 8 : 64);
    return family_use_compiler(CLANG_PLATFORM, clang->version, NAME_LIST(clang->path), record, why);
}

static json_t *with_versions(struct span names, const char *version)
{
    json_t *list = json_array();
    for (struct span name; span_split(&names, ' ', &name);)
        append(list, json_string(tool_printf("%.*s %s", SPAN_ARG(name), version)));
    return list;
}

static json_t *unlisted_card(const char *name)
{
    const struct profile profile = profile_named(name);
    json_t *card = json_object();
    put(card, "like", json_span(profile.base));
    put_text(card, "architecture", name);
    json_t *device = put_object(card, "device");
    put(device, "CL_DEVICE_EXTENSIONS", json_span(profile.extensions));
    put(device, "CL_DEVICE_IMAGE_SUPPORT", json_boolean(profile.has_images));
    if (words_hold(profile.extensions, span_of("cl_khr_fp64"))) {
        put_number(device, "CL_DEVICE_DOUBLE_FP_CONFIG",
                   CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM);
        put_number(device, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", 1);
        put_number(device, "CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE", 1);
    }
    if (*profile.version == '3') {
        put(device, "CL_DEVICE_EXTENSIONS_WITH_VERSION",
            with_versions(profile.extensions, "1.0.0"));
        put(device, "CL_DEVICE_OPENCL_C_FEATURES", with_versions(profile.features, "3.0.0"));
    }
    return card;
}

/* ---- Compiling ---- */

static bool is_guaranteed(struct span flag, const char *version)
{
    return span_matches(flag,
                        NAME_LIST("-w", "-Werror", "-cl-std=CL1.1", "-cl-std=CL1.2",
                                  "-cl-single-precision-constant", "-cl-denorms-are-zero",
                                  "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-opt-disable",
                                  "-cl-strict-aliasing", "-cl-mad-enable", "-cl-no-signed-zeros",
                                  "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
                                  "-cl-fast-relaxed-math", "-cl-kernel-arg-info", "-create-library",
                                  "-enable-link-options")) ||
           span_is(flag, tool_printf("-cl-std=CL%s", version)) ||
           (*version > '1' && span_matches(flag, NAME_LIST("-g", "-cl-uniform-work-group-size"))) ||
           (*version > '2' && span_is(flag, "-cl-no-subgroup-ifp"));
}

static bool takes_options(const struct plan *plan, const char *version, struct buf *log)
{
    bool takes_all = true;
    VEC_EACH(item, &plan->options.items) {
        if (item->kind != OPTION_FLAG || is_guaranteed(item->typed, version))
            continue;
        buf_printf(log, "error: a device of OpenCL %s need not take the option %.*s\n", version,
                   SPAN_ARG(item->typed));
        takes_all = false;
    }
    return takes_all;
}

/* A second run, since the first must treat warnings as the build's options say. */
static bool examine_forms(const struct build *build, const struct driver_options *options,
                          bool has_images, struct buf *log)
{
    name_list given = clang_command(clang_find(), build->plan);
    name_list command = {0};
    struct buf tree = {0};
    struct buf said = {0};
    clang_add_options(&given, build->plan, options);
    VEC_EACH(word, &given)
        if (!span_matches(span_of(*word), NAME_LIST("-w", "-Werror")))
            TOOL_PUSH(&command, *word);
    /* Without 64-bit atomics, clang would give a pointer to long to the function for int. */
    subprocess_add(&command, NAME_LIST("-fsyntax-only", "-Xclang", "-ast-dump", "-Wno-everything",
                                       "-Wpedantic", "-Wopencl-unsupported-rgba",
                                       "-Werror=incompatible-pointer-types",
                                       "-Wno-incompatible-pointer-types-discards-qualifiers",
                                       "-fno-caret-diagnostics"));
    const bool has_run = subprocess_run(command, build->plan->recipe.source, &tree, &said);
    struct span lines = tool_keep(&said);
    /* Real programs are full of the other things that ISO C forbids. A statement in an expression
     * is found in the tree, where a macro has it only once. */
    for (struct span line; span_split(&lines, '\n', &line);)
        if (span_find(line, "error: ") || span_find(line, "warning: variadic macros") ||
            span_find(line, " [-Wopencl") ||
            (span_find(line, " [-Wgnu") && !span_find(line, "-statement-expression")))
            buf_printf(log, "%.*s\n", SPAN_ARG(line));
    const bool is_sound = has_run && forms_examine(buf_span(&tree), has_images, log);
    buf_free(&tree);
    return is_sound;
}

static void suggest_standard(const struct build *build, const struct driver_options *options,
                             const char *version, struct buf *log)
{
    struct buf unused = {0};
    const char *flag = tool_printf("-cl-std=CL%s", version);
    if (*version == '1' || span_find(span_of(build->plan->option_text), "-cl-std="))
        return;
    if (clang_compile(build, options, NAME_LIST("-fsyntax-only", flag), &unused, &unused))
        buf_printf(log,
                   "error: the program needs the option %s, without which every device compiles "
                   "OpenCL C 1.2\n",
                   flag);
    buf_free(&unused);
}

static cl_int compile(const struct build *build, const struct driver_options *options,
                      struct product *product)
{
    const struct plan *plan = build->plan;
    const struct profile profile = profile_named(plan->targets[0]->aim);
    struct buf *log = &product->log;
    if (plan->is_module) {
        buf_add_text(log, "error: no version of OpenCL guarantees that a device takes SPIR-V\n");
        return CL_INVALID_OPERATION;
    }
    if (!takes_options(plan, profile.version, log))
        return CL_INVALID_BUILD_OPTIONS;
    const bool has_source = plan->recipe.stage != STAGE_LINK;
    bool done = clang_compile(build, options, NAME_LIST(plan->is_executable ? "-S" : "-c"),
                              &product->binary, log);
    if (!done && has_source)
        suggest_standard(build, options, profile.version, log);
    done = done && (!has_source || examine_forms(build, options, profile.has_images, log));
    if (done && plan->is_executable) {
        done = ir_describe(buf_text(&product->binary), &product->kernels, log);
        buf_set(&product->binary, span_of(NO_CODE));
    }
    return done ? CL_SUCCESS : stage_failure(plan->recipe.stage);
}

const struct family family_profile = {
    .vendor = "other",
    .architectures = architectures,
    .needs = "install clang (Debian: clang)",
    .describe = describe,
    .is_profile = true,
    .cards = cards_opencl,
    .unlisted_card = unlisted_card,
    .takes_name = takes_name,
    .compiler = compile,
};
