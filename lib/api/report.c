#include <stdlib.h>

#include "api/api.h"
#include "base/record.h"
#include "flow/build.h"
#include "os/thread.h"
#include "store/kernels.h"

_Static_assert((int)OUTCOME_HIT == CLCC_HIT && (int)OUTCOME_MISS == CLCC_MISS &&
                   (int)OUTCOME_UNCACHED == CLCC_UNCACHED && (int)OUTCOME_FAILED == CLCC_FAILED,
               "the public outcomes are the internal ones");

/* Where describing kernels would compile them, the report keeps the program and asks on demand. */
struct late_answers {
    cl_program program;
    struct mutex lock;
    struct map attributes; /* by kernel */
    struct arena arena;
};

static const struct result *reported_result(const clcc_report *report, cl_device_id device)
{
    if (!report || report->error.fault != FAULT_NONE)
        return NULL;
    const struct build *build = &report->build;
    if (device)
        return build_result(build, device);
    const struct result *worst = NULL;
    VEC_EACH(result, &build->results)
        if (!worst || (*result)->outcome > worst->outcome)
            worst = *result;
    return worst;
}

static void end_line(struct buf *text)
{
    if (text->size && !span_ends(buf_span(text), "\n"))
        buf_add_char(text, '\n');
}

static void join_logs(clcc_report *report)
{
    const struct build *build = &report->build;
    struct buf *all = &report->all_logs;
    VEC_EACH(result, &build->results) {
        if (span_trim(buf_span(&(*result)->product.log)).size == 0)
            continue;
        end_line(all);
        if (build->results.count > 1)
            buf_printf(all, "%s:\n", (*result)->target->device_name);
        buf_add(all, buf_span(&(*result)->product.log));
    }
    if (clcc_report_outcome(report, NULL) == CLCC_FAILED) {
        end_line(all);
        buf_printf(all, "clcc: %s\n", clcc_report_reason(report, NULL));
    }
}

static void keep_for_late_answers(clcc_report *report, cl_program program)
{
    const struct result *result = reported_result(report, NULL);
    if (!program || !result || !kernels_are_undescribed(buf_span(&result->product.kernels)))
        return;
    report->late = arena_alloc(&report->arena, sizeof *report->late);
    if (report->late && opencl.clRetainProgram(program) == CL_SUCCESS)
        *report->late = (struct late_answers){.program = program};
    else
        report->late = NULL;
}

static const char *late_attributes(struct late_answers *late, const char *name)
{
    mutex_lock(&late->lock);
    const char *text = map_get(&late->attributes, span_of(name));
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = text ? NULL : opencl.clCreateKernel(late->program, name, &status);
    if (kernel) {
        text = query_kernel_text(&late->arena, kernel, CL_KERNEL_ATTRIBUTES);
        map_put(&late->attributes, &late->arena, span_of(name), (char *)text);
        opencl.clReleaseKernel(kernel);
    }
    mutex_unlock(&late->lock);
    return text ? text : "";
}

bool report_is_planned(clcc_report *report, cl_int status)
{
    return status == CL_SUCCESS ||
           fail(&report->error, FAULT_INVALID, "a device cannot be examined: %s",
                opencl_error_name(status));
}

void report_finish(clcc_report *report, cl_program program)
{
    keep_for_late_answers(report, program);
    struct build *build = &report->build;
    join_logs(report);
    report->keys = arena_alloc(&build->arena, build->results.count * sizeof *report->keys);
    for (size_t i = 0; report->keys && i < build->results.count; i++)
        report->keys[i] = digest_hex(build->results.at[i]->entry_key);
    build_slim(build);
}

clcc_outcome clcc_report_outcome(const clcc_report *report, cl_device_id device)
{
    const struct result *result = reported_result(report, device);
    return result ? (clcc_outcome)result->outcome : CLCC_FAILED;
}

const char *clcc_outcome_name(clcc_outcome outcome)
{
    return (unsigned)outcome < OUTCOME_COUNT ? outcome_name((enum outcome)outcome) : "";
}

const char *clcc_report_reason(const clcc_report *report, cl_device_id device)
{
    const struct result *result = reported_result(report, device);
    if (result)
        return result->cause.text;
    return report ? report->error.text : "";
}

const char *clcc_report_log(const clcc_report *report, cl_device_id device)
{
    if (report && !device)
        return buf_text(&report->all_logs);
    const struct result *result = reported_result(report, device);
    return result ? buf_text(&result->product.log) : "";
}

const char *clcc_report_key(const clcc_report *report, cl_device_id device)
{
    const struct result *result = reported_result(report, device);
    for (size_t i = 0; result && report->keys && i < report->build.results.count; i++)
        if (report->build.results.at[i] == result)
            return report->keys[i].text;
    return "";
}

double clcc_report_compile_seconds(const clcc_report *report, cl_device_id device)
{
    const struct result *result = reported_result(report, device);
    return result ? (double)result->product.compile_ns / (double)NS_PER_SECOND : 0;
}

const char *clcc_report_source(const clcc_report *report)
{
    if (!report || (report->build.plan && report->build.plan->is_module))
        return "";
    return buf_text(&report->source);
}

const char *clcc_report_kernel_attributes(const clcc_report *report, cl_device_id device,
                                          const char *kernel_name)
{
    const struct result *result = reported_result(report, device);
    if (result && kernel_name && report->late)
        return late_attributes(report->late, kernel_name);
    return result && kernel_name
               ? record_text(kernels_find(buf_span(&result->product.kernels), kernel_name),
                             "attributes")
               : "";
}

void clcc_report_free(clcc_report *report)
{
    if (!report)
        return;
    if (report->late) {
        program_release(report->late->program);
        arena_free(&report->late->arena);
    }
    build_free(&report->build);
    arena_free(&report->arena);
    buf_free(&report->headers);
    buf_free(&report->recipe);
    buf_free(&report->source);
    buf_free(&report->all_logs);
    free(report);
}
