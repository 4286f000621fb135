#include "build/build.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/limits.h"
#include "build/driver_options.h"
#include "build/link.h"
#include "driver/kernels.h"
#include "driver/module.h"
#include "driver/program.h"

/* The result that this device stands for; NULL where an equal device does. */
static struct result *own_result(const struct build *build, cl_device_id device)
{
    struct result *result = build_result(build, device);
    return result->device == device ? result : NULL;
}

static void note_failure(const struct build *build, struct result *result, cl_int status)
{
    result->outcome = OUTCOME_FAILED;
    result->error = status;
    because(&result->cause, REASON_BUILD_ERROR, "the driver returned %s (%d)",
            opencl_error_name(status), status);
    if (build->is_module && !device_takes_spirv(result->device))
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
        if (cache_can_store(build->cache, &result->cause))
            wanted = true;
        else
            result->outcome = OUTCOME_UNCACHED;
    }
    return wanted;
}

/* NULL for one that can be stored. */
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
        const char *fault = status != CL_SUCCESS ? opencl_error_name(status)
                            : wanted             ? fault_of_binary(result->target, &binaries[i])
                                                 : NULL;
        if (wanted && binaries && !fault) {
            result->binary = binaries[i];
            result->finish_ns = (clock_ns() - start) / devices.count;
            continue;
        }
        if (binaries)
            buf_free(&binaries[i]);
        if (wanted) {
            result->outcome = OUTCOME_UNCACHED;
            because(&result->cause, REASON_NO_BINARY, "the driver gave no binary (%s)", fault);
        }
    }
}

static cl_program make_program(const struct build *build, cl_context context,
                               struct device_list devices, cl_int *status)
{
    const struct recipe *recipe = &build->recipe;
    if (recipe->program) {
        *status = opencl.clRetainProgram(recipe->program);
        return *status == CL_SUCCESS ? recipe->program : NULL;
    }
    if (!build->is_module)
        return program_create(context, devices.at[0], recipe->source, status);
    *status = CL_INVALID_OPERATION;
    for (cl_uint i = 0; i < devices.count; i++)
        if (!device_takes_spirv(devices.at[i]))
            return NULL;
    cl_program program =
        module_create(context, devices.at[0], recipe->source, recipe->constants, status);
    program_keep_from_layer(program, devices.at[0]);
    return program;
}

static cl_program call_driver(struct build *build, cl_context context, struct device_list devices,
                              const char *options, cl_int *status)
{
    if (build->recipe.stage == STAGE_LINK)
        return link_run(build, context, devices, options, status);
    cl_program program = make_program(build, context, devices, status);
    if (program)
        *status = build->recipe.stage == STAGE_COMPILE
                      ? program_compile_object(program, devices, options, build->recipe.embedded)
                      : program_build(program, devices, options);
    return program;
}

/* Gives the program even when the build fails. */
static cl_program run_compiler(struct build *build, cl_context context, struct device_list devices,
                               cl_int *status)
{
    struct driver_options options;
    cl_program program = NULL;
    const uint64_t start = clock_ns();
    *status = CL_OUT_OF_HOST_MEMORY;
    if (driver_options_open(&options, build, true))
        program = call_driver(build, context, devices, options.text, status);
    const uint64_t elapsed = clock_ns() - start;

    for (cl_uint i = 0; i < devices.count; i++) {
        struct result *result = own_result(build, devices.at[i]);
        if (!result)
            continue;
        buf_free(&result->binary);
        buf_free(&result->cubin);
        result->has_no_cubin = false;
        buf_free(&result->kernels);
        buf_free(&result->output);
        buf_free(&result->local_sizes);
        result->compile_ns = elapsed / devices.count;
        result->finish_ns = 0;
        buf_set(&result->log,
                span_of(program ? query_build_log(&options.arena, program, result->device) : ""));
        driver_options_restore(&options, &result->log);
        if (program && build->recipe.stage == STAGE_LINK)
            buf_set(&result->told_options,
                    span_of(query_build_options(&options.arena, program, result->device)));

        result->log.failed |= options.arena.failed;
        if (*status != CL_SUCCESS)
            note_failure(build, result, *status);
        if (result->outcome == OUTCOME_MISS && result->log.size > MAX_LOG_SIZE) {
            result->outcome = OUTCOME_UNCACHED;
            because(&result->cause, REASON_LIMIT, "the log is larger than %d bytes", MAX_LOG_SIZE);
        }
    }
    driver_options_close(&options);
    return program;
}

cl_program build_compile(struct build *build, cl_context context, struct device_list devices,
                         cl_int *status)
{
    cl_program program = run_compiler(build, context, devices, status);
    if (*status == CL_SUCCESS)
        return program;
    if (build->recipe.stage == STAGE_LINK && build->recipe.door == DOOR_LAYER &&
        !build->failed_program && !build->results.at[0]->target->vendor->drops_failed_link)
        build->failed_program = program;
    else
        program_release(program);
    return NULL;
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
        const bool has_time =
            build->recipe.door == DOOR_TOOL ||
            (result->binary.size &&
             build->cache->settings.value[SETTING_FINISH].number == FINISH_INLINE);
        const struct built_program built = {
            context,
            program,
            result->device,
            devices.at[0],
            result->target->vendor,
            buf_span(&result->binary),
            result->target->vendor->finishing == FINISHING_KERNELS && !has_time,
            build->recipe.door == DOOR_TOOL};
        buf_free(&result->kernels);
        kernels_describe(&result->kernels, &built);
        kernels_summarize(buf_span(&result->kernels), &result->local_sizes);
    }
}
