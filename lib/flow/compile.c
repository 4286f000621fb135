/* Running the compiler. */
#include "flow/stages.h"

#include "base/limits.h"
#include "flow/driver_options.h"
#include "flow/link.h"
#include "flow/work_groups.h"
#include "key/spirv.h"
#include "opencl/program.h"
#include "os/clock.h"
#include "os/encoding.h"
#include "store/kernels.h"

static void note_failure(const struct build *build, struct result *result, cl_int status)
{
    result_failed(result, status,
                  cause_of(REASON_BUILD_ERROR, "the %s returned %s (%d)",
                           result->device ? "driver" : "compiler", opencl_error_name(status),
                           status));
    if (!result->device && status == CL_COMPILER_NOT_AVAILABLE)
        because(&result->cause, REASON_NO_COMPILER, "a part of the compiler is not installed");
    if (build->plan->is_module &&
        (result->device ? !device_takes_spirv(result->device) : status == CL_INVALID_OPERATION))
        because(&result->cause, REASON_NO_IL, "%s takes no SPIR-V", result->target->device_name);
    link_explain(build, result);
    VEC_EACH(node, &build->plan->scan.nodes) {
        const char *encoding =
            (*node)->use == USE_SOURCE ? encoding_wide((*node)->header->text) : NULL;
        if (encoding && (*node)->path)
            because(&result->cause, REASON_BUILD_ERROR,
                    "%s is saved as %s, which drivers cannot read; save it as UTF-8", (*node)->path,
                    encoding);
    }
}

bool plan_edits_module(const struct plan *plan)
{
    return plan->recipe.constants.size && !plan->vendor->binary.keeps_constants;
}

static cl_program make_module(const struct build *build, cl_context context,
                              struct device_list devices, cl_int *status)
{
    const struct recipe *recipe = &build->plan->recipe;
    struct buf edited = {0};
    cl_program program = NULL;
    *status = CL_INVALID_OPERATION;
    for (cl_uint i = 0; i < devices.count; i++)
        if (!device_takes_spirv(devices.at[i]))
            return NULL;
    if (!plan_edits_module(build->plan))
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
    if (link_needs_sources(build) || (input->made_by && build_has_portable(input->made_by)))
        return input->unit || input->compile;
    return build->plan->vendor->binary.objects_lose_arguments &&
           (input->unit ? input->unit->plan->options.argument_info : input->compile != NULL);
}

static cl_program compile_input(struct link_input *input, cl_context context,
                                struct device_list devices, cl_int *status)
{
    if (input->unit)
        return build_compile(input->unit, &(struct compilation){context, .devices = devices},
                             status);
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
    cl_program *programs = arena_alloc(&build->arena, build->input_count * sizeof(cl_program));
    *status = programs ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; *status == CL_SUCCESS && i < build->input_count; i++) {
        *status = make_input_program(build, &build->inputs[i], context, devices);
        programs[i] = build->inputs[i].program;
    }
    if (*status != CL_SUCCESS)
        return NULL;
    return program_link(context, devices, programs, (cl_uint)build->input_count, options,
                        build->plan->vendor->dialect.drops_failed_link, status);
}

static cl_program call_compiler(struct build *build, const struct compilation *compilation,
                                const char *options, cl_int *status)
{
    cl_context context = compilation->context;
    const struct device_list devices = compilation->devices;
    const struct recipe *recipe = &build->plan->recipe;
    if (recipe->stage == STAGE_LINK)
        return run_linker(build, context, devices, options, status);
    cl_program program = compilation->program;
    if (!program)
        program = build->plan->is_module
                      ? make_module(build, context, devices, status)
                      : program_create(context, devices.at[0], recipe->source, status);
    if (program)
        *status = recipe->stage == STAGE_COMPILE
                      ? program_compile_object(program, devices, options, recipe->embedded)
                      : program_build(program, devices, options);
    /* The reference is taken only now, since AMD's driver compiles no program that has a second
     * reference. */
    if (compilation->program)
        opencl.clRetainProgram(program);
    return program;
}

/* The keys were made before the compiler ran. They stand only if nothing has changed since. */
static void check_keys(struct build *build)
{
    struct cause cause = {0};
    if (build->uncached.reason == REASON_NONE && scan_unchanged(&build->plan->scan, &cause)) {
        link_inputs_are_known(build, &cause);
        plan_targets_are_certain(build->plan, &cause);
    }
    build_distrust(build, cause);
}

static uint64_t time_with_units(const struct build *build, uint64_t start_ns)
{
    uint64_t elapsed = clock_ns() - start_ns;
    for (size_t i = 0; i < build->input_count; i++)
        elapsed += build->inputs[i].unit_ns;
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
static cl_program run_compiler(struct build *build, const struct compilation *compilation,
                               cl_int *status)
{
    const struct device_list devices = compilation->devices;
    struct driver_options options;
    cl_program program = NULL;
    const uint64_t start = clock_ns();
    *status = CL_OUT_OF_HOST_MEMORY;
    if (driver_options_open(&options, build,
                            compilation->in_own_folder ? OPTIONS_FOR_OWN_FOLDER
                                                       : OPTIONS_FOR_SOURCE))
        program = call_compiler(build, compilation, options.text, status);
    const uint64_t elapsed = time_with_units(build, start);

    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = result_of_first(build, devices.at[i]);
        if (!result)
            continue;
        product_free(&result->product);
        result->product = (struct product){.compile_ns = elapsed / devices.count};
        buf_set(&result->product.log,
                span_of(program ? query_build_log(&options.arena, program, result->device) : ""));
        driver_options_restore(&options, &result->product.log);
        if (program && build->plan->recipe.stage == STAGE_LINK)
            buf_set(&result->product.told_options,
                    span_of(query_build_options(&options.arena, program, result->device)));

        result->product.log.failed |= options.arena.failed;
        judge_compile(build, result, *status);
    }
    driver_options_close(&options);
    return program;
}

cl_program build_compile(struct build *build, const struct compilation *compilation, cl_int *status)
{
    cl_program program = run_compiler(build, compilation, status);
    if (*status == CL_SUCCESS) {
        program = work_groups_restore(build, compilation->context, program, compilation->devices);
        check_keys(build);
        return program;
    }
    if (build->plan->recipe.stage == STAGE_LINK && !build->failed_program &&
        !build->plan->vendor->dialect.drops_failed_link)
        build->failed_program = program;
    else
        program_release(program);
    return NULL;
}

cl_int build_compile_offline(struct build *build, offline_compiler *compiler)
{
    struct result *result = build->results.at[0];
    struct driver_options options;
    const uint64_t start = clock_ns();
    cl_int status = driver_options_open(&options, build, OPTIONS_FOR_OFFLINE)
                        ? CL_SUCCESS
                        : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; status == CL_SUCCESS && i < build->input_count; i++)
        status = build->inputs[i].unit_status;
    product_free(&result->product);
    if (status == CL_SUCCESS)
        status = compiler(build, &options, &result->product);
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
