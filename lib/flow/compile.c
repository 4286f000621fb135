#include "flow/compile.h"

#include "base/limits.h"
#include "flow/describe_kernels.h"
#include "flow/driver_options.h"
#include "flow/link.h"
#include "flow/run_notes.h"
#include "flow/work_groups.h"
#include "key/spirv.h"
#include "opencl/module.h"
#include "os/clock.h"
#include "os/encoding.h"
#include "store/kernels.h"

/* Returns the device's result, or NULL if an equal device stands for that result. */
static struct result *own_result(const struct build *build, cl_device_id device)
{
    struct result *result = build_result(build, device);
    return result->device == device ? result : NULL;
}

static void note_failure(const struct build *build, struct result *result, cl_int status)
{
    result_failed(result, status,
                  cause_of(REASON_BUILD_ERROR, "the %s returned %s (%d)",
                           result->device ? "driver" : "compiler", opencl_error_name(status),
                           status));
    if (build->is_module &&
        (result->device ? !device_takes_spirv(result->device) : status == CL_INVALID_OPERATION))
        because(&result->cause, REASON_NO_IL, "%s takes no SPIR-V", result->target->device_name);
    link_explain(build, result);
    VEC_EACH(node, &build->scan.nodes) {
        const char *encoding =
            (*node)->use == USE_SOURCE ? encoding_wide((*node)->header->text) : NULL;
        if (encoding && (*node)->path)
            because(&result->cause, REASON_BUILD_ERROR,
                    "%s is saved as %s, which drivers cannot read; save it as UTF-8", (*node)->path,
                    encoding);
    }
}

/* Taking a binary can cost ten times the build, so it is only done for one that can be stored. */
static bool any_binary_wanted(const struct build *build, struct device_list devices)
{
    bool wanted = false;
    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = own_result(build, devices.at[i]);
        if (!result || result->outcome != OUTCOME_MISS)
            continue;
        struct cause cause;
        if (cache_can_store(build->cache, &cause))
            wanted = true;
        else
            result_uncached(result, cause);
    }
    return wanted;
}

/* Returns why the binary cannot be stored, or NULL if it can. */
static const char *fault_of_binary(const struct target *target, const struct buf *binary)
{
    if (binary->size == 0)
        return "its size is 0";
    return target->vendor->binary_is_torn && target->compiles_for_cpu &&
                   target->vendor->binary_is_torn(buf_span(binary))
               ? "a file was missing from the driver's cache"
               : NULL;
}

static void take_binaries(struct build *build, cl_program program, struct device_list devices)
{
    const uint64_t start = clock_ns();
    struct buf *binaries = arena_alloc(&build->arena, devices.count * sizeof *binaries);
    const cl_int status =
        binaries ? program_take_binaries(program, devices, binaries) : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = own_result(build, devices.at[i]);
        const bool wanted = result && result->outcome == OUTCOME_MISS;
        if (wanted && status == CL_SUCCESS)
            work_groups_mark_binary(build, &binaries[i]);
        const char *fault = status != CL_SUCCESS ? opencl_error_name(status)
                            : wanted             ? fault_of_binary(result->target, &binaries[i])
                                                 : NULL;
        if (wanted && binaries && !fault) {
            result->product.binary = binaries[i];
            result->product.finish_ns = (clock_ns() - start) / devices.count;
            continue;
        }
        if (binaries)
            buf_free(&binaries[i]);
        if (wanted)
            result_uncached(result,
                            cause_of(REASON_NO_BINARY, "the driver gave no binary (%s)", fault));
    }
}

bool build_edits_module(const struct build *build)
{
    return build->recipe.constants.size && !build_vendor(build)->keeps_constants;
}

static cl_program make_module(const struct build *build, cl_context context,
                              struct device_list devices, cl_int *status)
{
    const struct recipe *recipe = &build->recipe;
    struct buf edited = {0};
    cl_program program = NULL;
    *status = CL_INVALID_OPERATION;
    for (cl_uint i = 0; i < devices.count; i++)
        if (!device_takes_spirv(devices.at[i]))
            return NULL;
    if (!build_edits_module(build))
        program = module_create(context, devices.at[0], recipe->source, recipe->constants, status);
    else if (spirv_write_constants(recipe->source, recipe->constants, &edited))
        program = module_create(context, devices.at[0], buf_span(&edited), span_of(""), status);
    else
        *status = edited.failed ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_SPEC_ID;
    buf_free(&edited);
    program_keep_from_layer(program, devices.at[0]);
    return program;
}

/* Whether a link of the input's binary would lack something that the caller may rely on. A unit
 * needs argument info only if its options ask for it. An application's own object needs whatever
 * the driver would have given it. */
static bool needs_compiling(const struct build *build, const struct link_input *input)
{
    if (link_needs_options(build))
        return input->unit || input->compile;
    return build_vendor(build)->objects_lose_arguments &&
           (input->unit ? input->unit->options.argument_info : input->compile != NULL);
}

static cl_program compile_input(struct link_input *input, cl_context context,
                                struct device_list devices, cl_int *status)
{
    if (input->unit)
        return build_compile(input->unit, context, devices, status);
    return input->compile ? input->compile(input->data) : NULL;
}

static cl_int make_input_program(struct build *build, struct link_input *input, cl_context context,
                                 struct device_list devices)
{
    cl_int status = input->unit_status;
    if (input->program || status != CL_SUCCESS)
        return status;

    const bool compile_first = needs_compiling(build, input);
    if (compile_first)
        input->program = compile_input(input, context, devices, &status);
    if (!input->program && status == CL_SUCCESS) {
        input->program = link_load_input(build, input, context, devices, &status);
        input->is_lesser = compile_first;
    }
    if (!input->program && !compile_first)
        input->program = compile_input(input, context, devices, &status);
    return input->program ? CL_SUCCESS : status != CL_SUCCESS ? status : CL_INVALID_PROGRAM;
}

static cl_program run_linker(struct build *build, cl_context context, struct device_list devices,
                             const char *options, cl_int *status)
{
    const struct recipe *recipe = &build->recipe;
    cl_program *programs = arena_alloc(&build->arena, recipe->input_count * sizeof(cl_program));
    *status = programs ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; *status == CL_SUCCESS && i < recipe->input_count; i++) {
        *status = make_input_program(build, &recipe->inputs[i], context, devices);
        programs[i] = recipe->inputs[i].program;
    }
    if (*status != CL_SUCCESS)
        return NULL;
    return program_link(context, devices, programs, (cl_uint)recipe->input_count, options,
                        build_vendor(build)->drops_failed_link, status);
}

static cl_program call_driver(struct build *build, cl_context context, struct device_list devices,
                              const char *options, cl_int *status)
{
    const struct recipe *recipe = &build->recipe;
    if (recipe->stage == STAGE_LINK)
        return run_linker(build, context, devices, options, status);
    cl_program program = recipe->program;
    if (!program)
        program = build->is_module ? make_module(build, context, devices, status)
                                   : program_create(context, devices.at[0], recipe->source, status);
    if (program)
        *status = recipe->stage == STAGE_COMPILE
                      ? program_compile_object(program, devices, options, recipe->embedded)
                      : program_build(program, devices, options);
    /* The reference is taken only now, since AMD's driver compiles no program that has a second
     * reference. */
    if (recipe->program)
        opencl.clRetainProgram(program);
    return program;
}

/* The keys were made before the compiler ran. They stand only if nothing has changed since. */
static void check_keys(struct build *build)
{
    if (build->uncached.reason == REASON_NONE && scan_unchanged(&build->scan, &build->uncached)) {
        link_inputs_are_known(build, &build->uncached);
        VEC_EACH(result, &build->results)
            target_is_certain((*result)->target, &build->uncached);
    }
    VEC_EACH(result, &build->results) {
        if (build->uncached.reason != REASON_NONE && (*result)->outcome == OUTCOME_MISS)
            result_uncached(*result, build->uncached);
    }
}

static uint64_t time_with_units(const struct build *build, uint64_t start_ns)
{
    uint64_t elapsed = clock_ns() - start_ns;
    for (size_t i = 0; i < build->recipe.input_count; i++)
        elapsed += build->recipe.inputs[i].unit_ns;
    return elapsed;
}

static void judge_compile(const struct build *build, struct result *result, cl_int status)
{
    if (status != CL_SUCCESS)
        note_failure(build, result, status);
    if (result->outcome == OUTCOME_MISS && result->product.log.size > MAX_LOG_SIZE)
        result_uncached(result,
                        cause_of(REASON_LIMIT, "the log is larger than %d bytes", MAX_LOG_SIZE));
}

/* Returns the program even when the build fails. */
static cl_program run_compiler(struct build *build, cl_context context, struct device_list devices,
                               cl_int *status)
{
    struct driver_options options;
    cl_program program = NULL;
    const uint64_t start = clock_ns();
    *status = CL_OUT_OF_HOST_MEMORY;
    if (driver_options_open(&options, build, true))
        program = call_driver(build, context, devices, options.text, status);
    const uint64_t elapsed = time_with_units(build, start);

    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = own_result(build, devices.at[i]);
        if (!result)
            continue;
        product_free(&result->product);
        result->product = (struct product){.compile_ns = elapsed / devices.count};
        buf_set(&result->product.log,
                span_of(program ? query_build_log(&options.arena, program, result->device) : ""));
        driver_options_restore(&options, &result->product.log);
        if (program && build->recipe.stage == STAGE_LINK)
            buf_set(&result->product.told_options,
                    span_of(query_build_options(&options.arena, program, result->device)));

        result->product.log.failed |= options.arena.failed;
        judge_compile(build, result, *status);
    }
    driver_options_close(&options);
    return program;
}

cl_program build_compile(struct build *build, cl_context context, struct device_list devices,
                         cl_int *status)
{
    run_note_compiling(build);
    cl_program program = run_compiler(build, context, devices, status);
    run_note_compiled(build);
    if (*status == CL_SUCCESS) {
        program = work_groups_restore(build, context, program, devices);
        check_keys(build);
        return program;
    }
    if (build->recipe.stage == STAGE_LINK && build->policy->keeps_failed_link &&
        !build->failed_program && !build_vendor(build)->drops_failed_link)
        build->failed_program = program;
    else
        program_release(program);
    return NULL;
}

cl_int build_compile_without_device(struct build *build)
{
    struct result *result = build->results.at[0];
    struct driver_options options;
    const uint64_t start = clock_ns();
    cl_int status = driver_options_open(&options, build, true) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; status == CL_SUCCESS && i < build->recipe.input_count; i++)
        status = build->recipe.inputs[i].unit_status;
    product_free(&result->product);
    if (status == CL_SUCCESS)
        status = build->policy->compiler(build, &options);
    result->product.compile_ns = time_with_units(build, start);
    driver_options_restore(&options, &result->product.log);
    driver_options_close(&options);
    judge_compile(build, result, status);
    if (status == CL_SUCCESS) {
        work_groups_mark_binary(build, &result->product.binary);
        check_keys(build);
    }
    return status;
}

static bool records_names_only(const struct build *build, const struct result *result)
{
    const struct vendor *vendor = result->target->vendor;
    const char *version = result->target->driver_version;
    if (vendor->crashes_at_kernel_queries &&
        vendor->crashes_at_kernel_queries(version, span_of(build->option_text)))
        return true;
    const bool has_time = build->policy->has_time ||
                          (result->product.binary.size &&
                           build->cache->settings.value[SETTING_FINISH].number == FINISH_INLINE);
    return !has_time && vendor->makes_kernels_slowly && vendor->makes_kernels_slowly(version);
}

void build_take(struct build *build, cl_context context, cl_program program,
                struct device_list devices, bool with_binaries)
{
    if (any_binary_wanted(build, devices) && with_binaries)
        take_binaries(build, program, devices);
    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = own_result(build, devices.at[i]);
        if (!result || !build_makes_executable(build))
            continue;
        const struct built_program built = {context,
                                            program,
                                            result->device,
                                            devices.at[0],
                                            result->target->vendor,
                                            buf_span(&result->product.binary),
                                            records_names_only(build, result),
                                            build->policy->has_time};
        buf_free(&result->product.kernels);
        kernels_describe(&result->product.kernels, &built);
        kernels_summarize(buf_span(&result->product.kernels), &result->product.local_sizes);
    }
}
