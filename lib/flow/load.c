#include "flow/load.h"

#include "flow/describe_kernels.h"
#include "flow/driver_options.h"
#include "flow/link.h"
#include "flow/look_up.h"
#include "flow/portable.h"
#include "flow/queue.h"
#include "os/clock.h"

static size_t count_missing(const struct build *build)
{
    size_t missing = 0;
    VEC_EACH(result, &build->results)
        missing += (*result)->product.binary.size == 0;
    return missing;
}

void forgo_binaries(struct build *build, const struct cause *cause)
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
    const bool lightened = target->vendor->lighten_binary && target->compiles_for_cpu &&
                           target->vendor->lighten_binary(buf_span(&result->product.binary), light);
    return buf_span(lightened ? light : &result->product.binary);
}

static cl_program load(struct run *run, struct device_list devices)
{
    struct build *build = run->build;
    const uint64_t start = clock_ns();
    struct driver_options options;
    cl_program program = NULL;
    const bool ready = driver_options_open(&options, build, false);
    struct span *binaries = arena_alloc(&options.arena, devices.count * sizeof *binaries);
    struct buf *copies = arena_alloc(&options.arena, devices.count * sizeof *copies);
    run->status = CL_OUT_OF_HOST_MEMORY;
    if (ready && binaries && copies) {
        for (cl_uint i = 0; i < devices.count; i++)
            binaries[i] = binary_to_load(build_result(build, devices.at[i]), &copies[i]);
        const struct vendor *vendor = build_vendor(build);
        program =
            build_makes_executable(build)
                ? program_load(run->context, &vendor->load, devices, binaries, options.text,
                               &run->status)
                : program_load_object(run->context, &vendor->load, devices, binaries, &run->status);
        for (cl_uint i = 0; i < devices.count; i++)
            buf_free(&copies[i]);
    }
    driver_options_close(&options);
    build->load_ns += clock_ns() - start;
    return program;
}

/* After a failed load, falls back on the driver's own binaries, unless those were the ones tried.
 */
static bool forgo_machine_code(struct build *build)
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
static void pass_over(struct run *run, struct result *result)
{
    if (result_is_portable(result)) {
        const struct cause refusal = cause_of(REASON_REFUSED, "was refused by the driver: %s (%d)",
                                              opencl_error_name(run->status), run->status);
        portable_pass_over(run->build, result, refusal.text);
        return;
    }
    const bool again = result->search.was_refused;
    because(&result->cause, REASON_REFUSED, "the driver refused the stored binary%s: %s (%d)",
            again ? ", as it did the one before" : "", opencl_error_name(run->status), run->status);
    result->search.replace = true;
    if (!again)
        queue_keep_launches(run->build, result);
    if (!build_look_further(run->build, result) && !portable_find(run->build, result) && again)
        result_uncached(result, result->cause);
}

/* After a failed load, finds the binary to blame. It returns false if no single one is. */
static bool pass_over_refused(struct run *run)
{
    bool found = false;
    VEC_EACH(each, &run->build->results) {
        struct result *result = *each;
        cl_program alone =
            run->all.count > 1 ? load(run, (struct device_list){&result->device, 1}) : NULL;
        if (!alone && result->outcome == OUTCOME_HIT && !opencl_error_is_passing(run->status)) {
            pass_over(run, result);
            found = true;
        }
        program_release(alone);
    }
    return found;
}

static bool pass_over_faulty(struct build *build, cl_program program)
{
    bool found = false;
    VEC_EACH(result, &build->results) {
        const char *fault =
            result_is_portable(*result) ? portable_fault(build, *result, program) : NULL;
        if (fault)
            portable_pass_over(build, *result, fault);
        found |= fault != NULL;
    }
    return found;
}

static bool wants_argument_info(const struct build *build)
{
    bool wanted = build->options.argument_info;
    for (size_t i = 0; i < build->recipe.input_count; i++) {
        const struct link_input *input = &build->recipe.inputs[i];
        wanted |= input->unit && input->unit->options.argument_info;
    }
    return wanted;
}

cl_program run_load(struct run *run)
{
    struct build *build = run->build;
    struct cause cause;
    run->needs_no_program = (build->recipe.stage == STAGE_COMPILE || build->policy->entry_only) &&
                            count_missing(build) == 0;
    if (run->needs_no_program)
        run->status = CL_SUCCESS;
    while (!run->needs_no_program && count_missing(build) == 0) {
        cl_program program = load(run, run->all);
        if (program && pass_over_faulty(build, program)) {
            program_release(program);
            continue;
        }
        if (program &&
            (!wants_argument_info(build) || build->policy->answers_arguments || build->sourceless ||
             kernels_tell_arguments(program, buf_span(&build->results.at[0]->product.kernels))))
            return program;
        if (program) {
            program_release(program);
            because(&cause, REASON_ARGUMENT_INFO,
                    "-cl-kernel-arg-info was asked for, and this driver drops it from binaries");
            forgo_binaries(build, &cause);
        } else if (forgo_machine_code(build)) {
            continue;
        } else if (run->status == CL_OUT_OF_RESOURCES && build_vendor(build)->load.is_unpacked) {
            because(&cause, REASON_CANNOT_STORE,
                    "the driver could not unpack the binary into its own cache, whose disk may be "
                    "full");
            forgo_binaries(build, &cause);
        } else if (opencl_error_is_passing(run->status)) {
            because(&cause, REASON_MEMORY, "the entry could not be loaded just now: %s (%d)",
                    opencl_error_name(run->status), run->status);
            forgo_binaries(build, &cause);
        } else if (!pass_over_refused(run)) {
            because(&cause, REASON_REFUSED,
                    "the driver refused to load the binaries for these devices");
            forgo_binaries(build, &cause);
        }
    }
    return NULL;
}
