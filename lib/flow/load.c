/* Giving the entries' binaries to the driver. */
#include "flow/stages.h"

#include "flow/describe.h"
#include "flow/driver_options.h"
#include "flow/link.h"
#include "os/clock.h"
#include "store/kernels.h"

/* One call of build_load. */
struct loading {
    struct build *build;
    cl_context context;
    cl_int status;
};

bool build_has_binaries(const struct build *build)
{
    bool has_all = true;
    VEC_EACH(result, &build->results)
        has_all &= (*result)->product.binary.size > 0;
    return has_all;
}

bool build_has_portable(const struct build *build)
{
    bool has_any = false;
    VEC_EACH(result, &build->results)
        has_any |= result_is_portable(*result);
    return has_any;
}

void build_drop_binaries(struct build *build, const struct cause *cause)
{
    VEC_EACH(result, &build->results) {
        if ((*result)->product.binary.size == 0)
            continue;
        buf_free(&(*result)->product.binary);
        result_uncached(*result, *cause);
    }
}

/* Returns what the driver is given for a result. If that is a copy, `light` holds it. */
static struct span binary_to_load(const struct result *result, struct buf *light)
{
    const struct target *target = result->target;
    if (result->product.machine_code.size)
        return buf_span(&result->product.machine_code);
    const bool lightened = target->vendor->binary.lighten && target->compiles_for_cpu &&
                           target->vendor->binary.lighten(buf_span(&result->product.binary), light);
    return buf_span(lightened ? light : &result->product.binary);
}

static cl_program load(struct loading *loading, struct device_list devices)
{
    struct build *build = loading->build;
    const uint64_t start = clock_ns();
    struct driver_options options;
    cl_program program = NULL;
    const bool ready = driver_options_open(&options, build, OPTIONS_FOR_LOAD);
    struct span *binaries = arena_alloc(&options.arena, devices.count * sizeof *binaries);
    struct buf *copies = arena_alloc(&options.arena, devices.count * sizeof *copies);
    loading->status = CL_OUT_OF_HOST_MEMORY;
    if (ready && binaries && copies) {
        for (cl_uint i = 0; i < devices.count; i++)
            binaries[i] = binary_to_load(build_result(build, devices.at[i]), &copies[i]);
        const struct vendor *vendor = build->plan->vendor;
        program = build->plan->is_executable
                      ? program_load(loading->context, &vendor->binary.load, devices, binaries,
                                     options.text, &loading->status)
                      : program_load_object(loading->context, &vendor->binary.load, devices,
                                            binaries, &loading->status);
        for (cl_uint i = 0; i < devices.count; i++)
            buf_free(&copies[i]);
    }
    driver_options_close(&options);
    build->load_ns += clock_ns() - start;
    return program;
}

/* After a failed load, falls back on the driver's own binaries, unless those were the ones tried.
 */
static bool drop_machine_code(struct build *build)
{
    bool found = false;
    VEC_EACH(result, &build->results) {
        found |= (*result)->product.machine_code.size > 0;
        (*result)->product.has_no_machine_code |= (*result)->product.machine_code.size > 0;
        buf_free(&(*result)->product.machine_code);
    }
    return found;
}

/* A refused entry is compiled and stored anew, once. If the driver refuses that one too, it
 * refuses its own work, and further builds go to the source without storing. */
static void pass_over(struct loading *loading, struct result *result)
{
    if (result_is_portable(result)) {
        const struct cause refusal = cause_of(REASON_REFUSED, "was refused by the driver: %s (%d)",
                                              opencl_error_name(loading->status), loading->status);
        find_other_portable(loading->build, result, refusal.text);
        return;
    }
    const bool again = result->search.was_refused;
    because(&result->cause, REASON_REFUSED, "the driver refused the stored binary%s: %s (%d)",
            again ? ", as it did the one before" : "", opencl_error_name(loading->status),
            loading->status);
    result->search.replace = true;
    if (!again)
        buf_add(&result->refused_kernels, buf_span(&result->product.kernels));
    if (!find_further(loading->build, result) && again)
        result_uncached(result, result->cause);
}

/* After a failed load, finds the binary to blame. It returns false if no single one is. */
static bool pass_over_refused(struct loading *loading)
{
    bool found = false;
    VEC_EACH(each, &loading->build->results) {
        struct result *result = *each;
        cl_program alone = loading->build->plan->devices.count > 1
                               ? load(loading, ONE_DEVICE(result->device))
                               : NULL;
        if (!alone && result->outcome == OUTCOME_HIT && !opencl_error_is_passing(loading->status)) {
            pass_over(loading, result);
            found = true;
        }
        program_release(alone);
    }
    return found;
}

/* Returns why a program that was loaded from portable entries must not be used, or NULL. */
static const char *portable_fault(const struct build *build, const struct result *result,
                                  cl_program program, enum argument_info arguments)
{
    const struct target *target = result->target;
    const struct vendor *vendor = target->vendor;
    const struct product *product = &result->product;
    struct arena arena = {0};
    size_t count = 0;
    const bool was_recompiled =
        vendor->binary.recompiled_mark &&
        strstr(query_build_log(&arena, program, result->device), vendor->binary.recompiled_mark);
    arena_free(&arena);
    /* With no source to fall back on, any program is better than none. */
    if (build->plan->sourceless)
        return NULL;
    if (was_recompiled)
        return "was compiled again by the driver";
    if (opencl.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL) ==
            CL_SUCCESS &&
        count != kernels_summarize(buf_span(&product->kernels), NULL))
        return "has other kernels on this driver than its source has";
    if (arguments == ARGUMENTS_FROM_DRIVER && product->machine_code.size == 0 &&
        vendor->binary.crashes_at_argument_names &&
        vendor->binary.crashes_at_argument_names(target->driver_version,
                                                 buf_span(&product->binary)))
        return "would crash this driver if the application asked for an argument's name";
    return NULL;
}

static bool pass_over_faulty(struct build *build, cl_program program, enum argument_info arguments)
{
    bool found = false;
    VEC_EACH(result, &build->results) {
        const char *fault =
            result_is_portable(*result) ? portable_fault(build, *result, program, arguments) : NULL;
        if (fault)
            find_other_portable(build, *result, fault);
        found |= fault != NULL;
    }
    return found;
}

static bool wants_argument_info(const struct build *build)
{
    bool wanted = build->plan->options.argument_info;
    for (size_t i = 0; i < build->input_count; i++) {
        const struct link_input *input = &build->inputs[i];
        wanted |= input->unit && input->unit->plan->options.argument_info;
    }
    return wanted;
}

static cl_program load_first_usable(struct loading *loading, enum argument_info arguments)
{
    struct build *build = loading->build;
    struct cause cause;
    while (build_has_binaries(build)) {
        cl_program program = load(loading, build->plan->devices);
        if (program && pass_over_faulty(build, program, arguments)) {
            program_release(program);
            continue;
        }
        if (program &&
            (!wants_argument_info(build) || arguments == ARGUMENTS_FROM_ENTRIES ||
             build->plan->sourceless ||
             kernels_tell_arguments(program, buf_span(&build->results.at[0]->product.kernels))))
            return program;
        if (program) {
            program_release(program);
            because(&cause, REASON_ARGUMENT_INFO,
                    "-cl-kernel-arg-info was asked for, and this driver drops it from binaries");
            build_drop_binaries(build, &cause);
        } else if (drop_machine_code(build)) {
            continue;
        } else if (loading->status == CL_OUT_OF_RESOURCES &&
                   build->plan->vendor->binary.load.is_unpacked) {
            because(&cause, REASON_CANNOT_STORE,
                    "the driver could not unpack the binary into its own cache, whose disk may be "
                    "full");
            build_drop_binaries(build, &cause);
        } else if (opencl_error_is_passing(loading->status)) {
            because(&cause, REASON_MEMORY, "the entry could not be loaded just now: %s (%d)",
                    opencl_error_name(loading->status), loading->status);
            build_drop_binaries(build, &cause);
        } else if (!pass_over_refused(loading)) {
            because(&cause, REASON_REFUSED,
                    "the driver refused to load the binaries for these devices");
            build_drop_binaries(build, &cause);
        }
    }
    return NULL;
}

cl_program build_load(struct build *build, cl_context context, enum argument_info arguments,
                      cl_int *status)
{
    struct loading loading = {build, context, CL_SUCCESS};
    cl_program program = load_first_usable(&loading, arguments);
    *status = loading.status;
    return program;
}
