#include "doctor/thorough/application.h"

#include <CL/cl_icd.h>

#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"
#include "opencl/program.h"
#include "os/loaded.h"

#define UNWRITTEN UINT32_C(0xeeeeeeee)

static void stop(struct application *app, const char *field, const char *text)
{
    if (!app->has_stopped)
        record_add_text(&app->record, field, text);
    app->has_stopped = true;
}

void application_give_up(struct application *app, const char *why)
{
    stop(app, "absent", why);
}

bool application_need(struct application *app, cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        stop(app, "error", tool_printf("%s gave %s (%d)", call, opencl_error_name(status), status));
    return !app->has_stopped;
}

void application_answer(struct application *app, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    if (!app->has_stopped)
        record_add_buf(&app->record, "answer", &text);
    buf_free(&text);
}

cl_mem application_keep(struct application *app, cl_mem memory, cl_int status, const char *call)
{
    if (memory)
        TOOL_PUSH(&app->buffers, memory);
    return application_need(app, status, call) ? memory : NULL;
}

void application_open(struct application *app, cl_context context, const struct device *device)
{
    cl_int status = CL_SUCCESS;
    *app = (struct application){context, device->id, device_target(device)->vendor,
                                .queue = clCreateCommandQueue(context, device->id, 0, &status)};
    if (!application_need(app, status, "clCreateCommandQueue"))
        return;
    cl_mem result =
        clCreateBuffer(context, CL_MEM_READ_WRITE, RESULT_WORDS * sizeof(cl_uint), NULL, &status);
    app->result = application_keep(app, result, status, "clCreateBuffer");
}

struct span application_close(struct application *app)
{
    record_add_number(&app->record, "programs", app->programs.count);
    record_add_number(&app->record, "compiled", app->compiled);
    VEC_EACH(kernel, &app->kernels)
        clReleaseKernel(*kernel);
    VEC_EACH(program, &app->programs)
        clReleaseProgram(*program);
    VEC_EACH(buffer, &app->buffers)
        clReleaseMemObject(*buffer);
    if (app->queue)
        clReleaseCommandQueue(app->queue);
    return tool_keep(&app->record);
}

/* After a hit, the driver has never been asked to build the application's program. Every object
 * starts with its driver's table of functions, so the driver can be asked behind the layer's back.
 * That is not so where the loader has no layers, since the layer then sits in that table. */
static bool driver_has_compiled(cl_program program, cl_device_id device)
{
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch *const *)program;
    cl_build_status status = CL_BUILD_NONE;
    const char *library = loaded_path_at((const void *)driver->clGetProgramBuildInfo);
    if (library && !span_starts(span_of(path_leaf(library)), "libclcc"))
        driver->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                      &status, NULL);
    return status != CL_BUILD_NONE;
}

static cl_program keep_program(struct application *app, cl_program program, cl_int status,
                               const char *call)
{
    if (program)
        TOOL_PUSH(&app->programs, program);
    return application_need(app, status, call) ? program : NULL;
}

static cl_program create(struct application *app, const char *source)
{
    cl_int status = CL_SUCCESS;
    cl_program program = app->has_stopped
                             ? NULL
                             : clCreateProgramWithSource(app->context, 1, &source, NULL, &status);
    return keep_program(app, program, status, "clCreateProgramWithSource");
}

static cl_program build(struct application *app, cl_program program, const char *options)
{
    if (app->has_stopped)
        return NULL;
    const bool seemed_compiled = driver_has_compiled(program, app->device);
    const cl_int status = clBuildProgram(program, 1, &app->device, options, NULL, NULL);
    app->compiled += !seemed_compiled && driver_has_compiled(program, app->device);
    return application_need(app, status, "clBuildProgram") ? program : NULL;
}

cl_program application_build(struct application *app, const char *source, const char *options)
{
    return build(app, create(app, source), options);
}

cl_program application_build_module(struct application *app, struct span module,
                                    struct span constants)
{
    cl_int status = CL_SUCCESS;
    cl_program program = app->has_stopped
                             ? NULL
                             : module_create(app->context, app->device, module, constants, &status);
    return build(app, keep_program(app, program, status, "making a program from SPIR-V"), NULL);
}

cl_program application_compile(struct application *app, const char *source, const char *header,
                               const char *options)
{
    const char *name = "header.h";
    cl_int status = CL_SUCCESS;
    cl_program program = create(app, source);
    cl_program text =
        program ? clCreateProgramWithSource(app->context, 1, &header, NULL, &status) : NULL;
    if (!application_need(app, status, "clCreateProgramWithSource"))
        return NULL;
    const bool seemed_compiled = driver_has_compiled(program, app->device);
    status = clCompileProgram(program, 1, &app->device, options, 1, &text, &name, NULL, NULL);
    app->compiled += !seemed_compiled && driver_has_compiled(program, app->device);
    clReleaseProgram(text);
    return application_need(app, status, "clCompileProgram") ? program : NULL;
}

cl_program application_link(struct application *app, const cl_program *objects, cl_uint count)
{
    cl_int status = CL_SUCCESS;
    cl_program program = app->has_stopped ? NULL
                                          : clLinkProgram(app->context, 1, &app->device, NULL,
                                                          count, objects, NULL, NULL, &status);
    return keep_program(app, program, status, "clLinkProgram");
}

void application_argument(struct application *app, cl_kernel kernel, cl_uint index, size_t size,
                          const void *value)
{
    if (!app->has_stopped)
        application_need(app, clSetKernelArg(kernel, index, size, value),
                         tool_printf("clSetKernelArg for argument %u", index));
}

cl_kernel application_kernel(struct application *app, cl_program program, const char *name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = app->has_stopped ? NULL : clCreateKernel(program, name, &status);
    if (!application_need(app, status, "clCreateKernel"))
        return NULL;
    TOOL_PUSH(&app->kernels, kernel);
    application_argument(app, kernel, 0, sizeof(cl_mem), &app->result);
    return kernel;
}

void application_launch(struct application *app, cl_kernel kernel, const struct launch *launch)
{
    cl_uint words[RESULT_WORDS];
    for (size_t i = 0; i < RESULT_WORDS; i++)
        words[i] = UNWRITTEN;
    if (app->has_stopped ||
        !application_need(app,
                          clEnqueueWriteBuffer(app->queue, app->result, CL_TRUE, 0, sizeof words,
                                               words, 0, NULL, NULL),
                          "clEnqueueWriteBuffer"))
        return;
    cl_int status = clEnqueueNDRangeKernel(app->queue, kernel, (cl_uint)launch->dimensions,
                                           launch->offset, launch->global,
                                           launch->local[0] ? launch->local : NULL, 0, NULL, NULL);
    if (launch->may_be_refused) {
        application_answer(app, "the status of %s = %d", launch->name, status);
        if (status != CL_SUCCESS)
            return;
    }
    if (status == CL_SUCCESS)
        status = clFinish(app->queue);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(app->queue, app->result, CL_TRUE, 0, sizeof words, words, 0,
                                     NULL, NULL);
    if (!application_need(app, status, launch->name))
        return;

    bool has_written = false;
    for (size_t i = 0; i < RESULT_WORDS; i++) {
        application_answer(app, "word %zu of %s = %#x", i, launch->name, words[i]);
        has_written |= words[i] != UNWRITTEN;
    }
    if (!has_written)
        stop(app, "error", tool_printf("%s wrote nothing", launch->name));
}
