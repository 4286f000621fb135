#include "doctor/exercises.h"

#include <CL/cl_icd.h>
#include <stdio.h>

#include "base/path.h"
#include "base/record.h"
#include "cli/tool.h"
#include "doctor/doctor.h"
#include "key/spirv.h"
#include "machine/devices.h"
#include "opencl/program.h"
#include "os/loaded.h"
#include "os/tool/files.h"
#include "pool/channel.h"

/* ---- A small application ----
 *
 * The parts of a small OpenCL application, which knows nothing of clcc. It calls the loader as any
 * application does, and so it goes through the layer if that is on.
 *
 * Start with application_open. After the first "absent" or "error", every function does nothing and
 * returns NULL. application_close releases all the objects that the functions have made. */

struct application {
    cl_context context;
    cl_device_id device;
    const struct vendor *vendor;
    cl_command_queue queue;
    cl_mem result;
    struct buf record;
    bool has_stopped;
    uint64_t compiled;
    VEC(cl_program) programs;
    VEC(cl_kernel) kernels;
    VEC(cl_mem) buffers;
};

struct launch {
    const char *name;
    size_t dimensions;
    size_t global[3];
    size_t local[3]; /* zeros let the driver choose */
    size_t offset[3];
    bool may_be_refused; /* a refusal is then an answer like any other */
};

enum {
    RESULT_WORDS = 64 /* the size of the buffer that is every kernel's first argument */
};

#define UNWRITTEN UINT32_C(0xeeeeeeee)

static void stop(struct application *app, const char *field, const char *text)
{
    if (!app->has_stopped)
        record_add_text(&app->record, field, text);
    app->has_stopped = true;
}

/* Stops the application, because the device lacks something. */
static void application_give_up(struct application *app, const char *why)
{
    stop(app, "absent", why);
}

/* Stops the application if the call has failed, and returns whether it goes on. */
static bool application_need(struct application *app, cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        stop(app, "error", tool_printf("%s gave %s (%d)", call, opencl_error_name(status), status));
    return !app->has_stopped;
}

static void application_answer(struct application *app, const char *format, ...)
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

/* Takes over a buffer or an image that `call` has just returned. */
static cl_mem application_keep(struct application *app, cl_mem memory, cl_int status,
                               const char *call)
{
    if (memory)
        TOOL_PUSH(&app->buffers, memory);
    return application_need(app, status, call) ? memory : NULL;
}

static void application_open(struct application *app, cl_context context,
                             const struct device *device)
{
    cl_int status = CL_SUCCESS;
    *app =
        (struct application){context, device->id, device_target(device)->vendor,
                             .queue = opencl.clCreateCommandQueue(context, device->id, 0, &status)};
    if (!application_need(app, status, "clCreateCommandQueue"))
        return;
    cl_mem result = opencl.clCreateBuffer(context, CL_MEM_READ_WRITE,
                                          RESULT_WORDS * sizeof(cl_uint), NULL, &status);
    app->result = application_keep(app, result, status, "clCreateBuffer");
}

/* Returns the record, in the tool's arena. */
static struct span application_close(struct application *app)
{
    record_add_number(&app->record, "programs", app->programs.count);
    record_add_number(&app->record, "compiled", app->compiled);
    VEC_EACH(kernel, &app->kernels)
        opencl.clReleaseKernel(*kernel);
    VEC_EACH(program, &app->programs)
        opencl.clReleaseProgram(*program);
    VEC_EACH(buffer, &app->buffers)
        opencl.clReleaseMemObject(*buffer);
    if (app->queue)
        opencl.clReleaseCommandQueue(app->queue);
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
    cl_program program =
        app->has_stopped
            ? NULL
            : opencl.clCreateProgramWithSource(app->context, 1, &source, NULL, &status);
    return keep_program(app, program, status, "clCreateProgramWithSource");
}

static cl_program build(struct application *app, cl_program program, const char *options)
{
    if (app->has_stopped)
        return NULL;
    const bool seemed_compiled = driver_has_compiled(program, app->device);
    const cl_int status = opencl.clBuildProgram(program, 1, &app->device, options, NULL, NULL);
    app->compiled += !seemed_compiled && driver_has_compiled(program, app->device);
    return application_need(app, status, "clBuildProgram") ? program : NULL;
}

static cl_program application_build(struct application *app, const char *source,
                                    const char *options)
{
    return build(app, create(app, source), options);
}

/* key/spirv.h describes the form of `constants`. */
static cl_program application_build_module(struct application *app, struct span module,
                                           struct span constants)
{
    cl_int status = CL_SUCCESS;
    cl_program program = app->has_stopped
                             ? NULL
                             : module_create(app->context, app->device, module, constants, &status);
    return build(app, keep_program(app, program, status, "making a program from SPIR-V"), NULL);
}

/* The source can include the header as "header.h". */
static cl_program application_compile(struct application *app, const char *source,
                                      const char *header, const char *options)
{
    const char *name = "header.h";
    cl_int status = CL_SUCCESS;
    cl_program program = create(app, source);
    cl_program text =
        program ? opencl.clCreateProgramWithSource(app->context, 1, &header, NULL, &status) : NULL;
    if (!application_need(app, status, "clCreateProgramWithSource"))
        return NULL;
    const bool seemed_compiled = driver_has_compiled(program, app->device);
    status =
        opencl.clCompileProgram(program, 1, &app->device, options, 1, &text, &name, NULL, NULL);
    app->compiled += !seemed_compiled && driver_has_compiled(program, app->device);
    opencl.clReleaseProgram(text);
    return application_need(app, status, "clCompileProgram") ? program : NULL;
}

static cl_program application_link(struct application *app, const cl_program *objects,
                                   cl_uint count)
{
    cl_int status = CL_SUCCESS;
    cl_program program = app->has_stopped
                             ? NULL
                             : opencl.clLinkProgram(app->context, 1, &app->device, NULL, count,
                                                    objects, NULL, NULL, &status);
    return keep_program(app, program, status, "clLinkProgram");
}

static void application_argument(struct application *app, cl_kernel kernel, cl_uint index,
                                 size_t size, const void *value)
{
    if (!app->has_stopped)
        application_need(app, opencl.clSetKernelArg(kernel, index, size, value),
                         tool_printf("clSetKernelArg for argument %u", index));
}

/* Makes the kernel, and sets its first argument. */
static cl_kernel application_kernel(struct application *app, cl_program program, const char *name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = app->has_stopped ? NULL : opencl.clCreateKernel(program, name, &status);
    if (!application_need(app, status, "clCreateKernel"))
        return NULL;
    TOOL_PUSH(&app->kernels, kernel);
    application_argument(app, kernel, 0, sizeof(cl_mem), &app->result);
    return kernel;
}

/* Runs the kernel, and writes down every word that it has written to the result. */
static void application_launch(struct application *app, cl_kernel kernel,
                               const struct launch *launch)
{
    cl_uint words[RESULT_WORDS];
    for (size_t i = 0; i < RESULT_WORDS; i++)
        words[i] = UNWRITTEN;
    if (app->has_stopped ||
        !application_need(app,
                          opencl.clEnqueueWriteBuffer(app->queue, app->result, CL_TRUE, 0,
                                                      sizeof words, words, 0, NULL, NULL),
                          "clEnqueueWriteBuffer"))
        return;
    cl_int status = opencl.clEnqueueNDRangeKernel(
        app->queue, kernel, (cl_uint)launch->dimensions, launch->offset, launch->global,
        launch->local[0] ? launch->local : NULL, 0, NULL, NULL);
    if (launch->may_be_refused) {
        application_answer(app, "the status of %s = %d", launch->name, status);
        if (status != CL_SUCCESS)
            return;
    }
    if (status == CL_SUCCESS)
        status = opencl.clFinish(app->queue);
    if (status == CL_SUCCESS)
        status = opencl.clEnqueueReadBuffer(app->queue, app->result, CL_TRUE, 0, sizeof words,
                                            words, 0, NULL, NULL);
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

/* ---- The exercises ---- */

static const struct launch one_item = {"the launch", 1, {1}, .local = {1}};

static void launches(struct application *app)
{
    /* The last 64 work-items each write a mix of all that tells them where they are. */
    static const char source[] =
        "kernel void k(global uint *out, uint in_groups) {\n"
        "    if (get_global_id(0) + 64 < get_global_size(0))\n"
        "        return;\n"
        "    uint mix = get_work_dim(), after = 0;\n"
        "    for (uint d = 0; d < 3; d++) {\n"
        "        const uint size = get_global_size(d), id = get_global_id(d);\n"
        "        after = after * size + (size - 1 - (id - get_global_offset(d)));\n"
        "        mix = (mix * 31 + id) * 31 + size;\n"
        "        if (in_groups)\n"
        "            mix = (((mix * 31 + get_local_id(d)) * 31 + get_local_size(d)) * 31 +\n"
        "                   get_group_id(d)) * 31 + get_num_groups(d);\n"
        "    }\n"
        "    if (after < 64)\n"
        "        out[after] = mix;\n"
        "}\n";
    static const struct launch shapes[] = {
        {"a launch with an offset", 1, {64}, {16}, .offset = {5}},
        {"a launch in three dimensions", 3, {8, 4, 2}, {4, 2, 2}, .offset = {3, 2, 1}},
        {"a large launch", 1, {1 << 16}, .local = {16}},
        {"a launch without a local size", 2, .global = {8, 8}},
        {"a launch with uneven groups", 1, {40}, {16}, {5}, .may_be_refused = true},
    };
    cl_kernel kernel = application_kernel(app, application_build(app, source, NULL), "k");
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const cl_uint in_groups = shapes[i].local[0] != 0;
        application_argument(app, kernel, 1, sizeof in_groups, &in_groups);
        application_launch(app, kernel, &shapes[i]);
    }
}

static void ask_about_arguments(struct application *app, cl_kernel kernel)
{
    static const struct {
        cl_kernel_arg_info what;
        const char *name;
    } qualifiers[] = {{CL_KERNEL_ARG_ADDRESS_QUALIFIER, "address"},
                      {CL_KERNEL_ARG_ACCESS_QUALIFIER, "access"},
                      {CL_KERNEL_ARG_TYPE_QUALIFIER, "type"}};
    cl_uint count = 0;
    if (!kernel)
        return;
    opencl.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    application_answer(app, "the number of arguments = %u", count);
    for (cl_uint i = 0; i < count; i++) {
        application_answer(app, "argument %u = %s %s", i,
                           query_argument_text(&tool.arena, kernel, i, CL_KERNEL_ARG_TYPE_NAME),
                           query_argument_text(&tool.arena, kernel, i, CL_KERNEL_ARG_NAME));
        for (size_t q = 0; q < COUNT_OF(qualifiers); q++) {
            cl_ulong value = 0;
            const cl_int status = opencl.clGetKernelArgInfo(kernel, i, qualifiers[q].what,
                                                            sizeof value, &value, NULL);
            application_answer(app, "the %s qualifier of argument %u = %#llx, status %d",
                               qualifiers[q].name, i, (unsigned long long)value, status);
        }
    }
}

static void arguments(struct application *app)
{
    static const char source[] =
        "typedef struct { char c; int i; float f[2]; } mixed;\n"
        "constant uint primes[4] = {2, 3, 5, 7};\n"
        "kernel void k(global uint *restrict out, constant uint *table, local uint *shared,\n"
        "              char c, ushort s, long l, float4 v, mixed m) {\n"
        "    const uint i = get_local_id(0);\n"
        "    shared[i] = table[i] * primes[i];\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    out[i] = shared[3 - i];\n"
        "    out[4 + i] = i == 0 ? c : i == 1 ? s : i == 2 ? l : l >> 32;\n"
        "    out[8 + i] = as_uint(i == 0 ? v.x : i == 1 ? v.y : i == 2 ? v.z : v.w);\n"
        "    out[12 + i] = i == 0 ? m.c : i == 1 ? m.i : as_uint(m.f[i - 2]);\n"
        "}\n";
    cl_uint numbers[] = {11, 13, 17, 19};
    const struct {
        cl_char c;
        cl_int i;
        cl_float f[2];
    } mixed = {-7, 123456, {0.25F, -8}};
    cl_int status = CL_SUCCESS;
    cl_mem table = opencl.clCreateBuffer(app->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                         sizeof numbers, numbers, &status);
    application_keep(app, table, status, "clCreateBuffer");
    cl_kernel kernel =
        application_kernel(app, application_build(app, source, "-cl-kernel-arg-info"), "k");
    ask_about_arguments(app, kernel);
    application_argument(app, kernel, 1, sizeof(cl_mem), &table);
    application_argument(app, kernel, 2, sizeof numbers, NULL);
    application_argument(app, kernel, 3, sizeof(cl_char), &(cl_char){-3});
    application_argument(app, kernel, 4, sizeof(cl_ushort), &(cl_ushort){60000});
    application_argument(app, kernel, 5, sizeof(cl_long), &(cl_long){0x123456789abcdef});
    application_argument(app, kernel, 6, sizeof(cl_float4), &(cl_float4){{1, 2.5F, -3, 4}});
    application_argument(app, kernel, 7, sizeof mixed, &mixed);
    application_launch(app, kernel, &(struct launch){"the launch", 1, {4}, .local = {4}});
}

static void ask_about_kernel(struct application *app, cl_kernel kernel, const char *name)
{
    static const struct {
        cl_kernel_work_group_info what;
        const char *name;
    } figures[] = {{CL_KERNEL_WORK_GROUP_SIZE, "largest work-group"},
                   {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, "required work-group size"},
                   {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, "preferred multiple"},
                   {CL_KERNEL_LOCAL_MEM_SIZE, "local memory"},
                   {CL_KERNEL_PRIVATE_MEM_SIZE, "private memory"}};
    if (!kernel)
        return;
    if (!app->vendor->dialect.garbles_attributes)
        application_answer(app, "the attributes of %s = %s", name,
                           query_kernel_text(&tool.arena, kernel, CL_KERNEL_ATTRIBUTES));
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        size_t value[3] = {0};
        const cl_int status = opencl.clGetKernelWorkGroupInfo(kernel, app->device, figures[i].what,
                                                              sizeof value, value, NULL);
        application_answer(app, "the %s of %s = %zu,%zu,%zu, status %d", figures[i].name, name,
                           value[0], value[1], value[2], status);
    }
    ask_about_arguments(app, kernel);
}

static void attributes(struct application *app)
{
    static const char source[] =
        "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void required(global uint *out) {\n"
        "    local uint shared[8];\n"
        "    const uint i = get_local_id(1) * 4 + get_local_id(0);\n"
        "    shared[i] = i * i;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    out[get_global_id(1) * 8 + get_global_id(0)] = shared[7 - i];\n"
        "}\n"
        "kernel __attribute__((work_group_size_hint(8, 1, 1), vec_type_hint(float4)))\n"
        "void hinted(global uint *out) { out[0] = 1; }\n";
    cl_program program = application_build(app, source, "-cl-mad-enable");
    cl_kernel required = application_kernel(app, program, "required");
    if (program)
        application_answer(app, "the kernels = %s",
                           query_program_text(&tool.arena, program, CL_PROGRAM_KERNEL_NAMES));
    ask_about_kernel(app, required, "the first kernel");
    ask_about_kernel(app, application_kernel(app, program, "hinted"), "the second kernel");
    application_launch(app, required, &(struct launch){"the launch", 2, {8, 4}, .local = {4, 2}});
    application_launch(
        app, required,
        &(struct launch){
            "a launch with the wrong size", 2, {8, 4}, {2, 2}, .may_be_refused = true});
}

static cl_mem make_image(struct application *app, cl_mem_flags flags, cl_uint (*pixels)[4])
{
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
    cl_int status = CL_SUCCESS;
    cl_mem image = opencl.clCreateImage(app->context, flags | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                        pixels, &status);
    return application_keep(app, image, status, "clCreateImage");
}

static void images(struct application *app)
{
    static const char source[] =
        "constant sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE |\n"
        "                           CLK_FILTER_NEAREST;\n"
        "kernel void k(global uint *out, read_only image2d_t from, sampler_t given,\n"
        "              write_only image2d_t to) {\n"
        "    const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "    const float4 edge = read_imagef(from, fixed, at + 1);\n"
        "    const float4 blend = read_imagef(from, given, convert_float2(at) * 0.4f);\n"
        "    out[at.y * 4 + at.x] = as_uint(edge.x + edge.w);\n"
        "    out[16 + at.y * 4 + at.x] = as_uint(blend.y + get_image_width(from));\n"
        "    write_imagef(to, at, edge.wzyx);\n"
        "}\n";
    if (!query_device_number(app->device, CL_DEVICE_IMAGE_SUPPORT)) {
        application_give_up(app, "the device has no images");
        return;
    }
    cl_uint pixels[4][4];
    for (cl_uint i = 0; i < 16; i++)
        pixels[i / 4][i % 4] = (i + 1) * UINT32_C(0x0f0b0703);
    cl_int status = CL_SUCCESS;
    cl_mem from = make_image(app, CL_MEM_READ_ONLY, pixels);
    cl_mem to = make_image(app, CL_MEM_WRITE_ONLY, pixels);
    cl_sampler sampler =
        opencl.clCreateSampler(app->context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &status);
    application_need(app, status, "clCreateSampler");
    cl_kernel kernel = application_kernel(app, application_build(app, source, NULL), "k");
    application_argument(app, kernel, 1, sizeof(cl_mem), &from);
    application_argument(app, kernel, 2, sizeof(cl_sampler), &sampler);
    application_argument(app, kernel, 3, sizeof(cl_mem), &to);
    application_launch(app, kernel, &(struct launch){"the launch", 2, {4, 4}, .local = {2, 2}});
    if (!app->has_stopped)
        status = opencl.clEnqueueReadImage(app->queue, to, CL_TRUE, (const size_t[]){0, 0, 0},
                                           (const size_t[]){4, 4, 1}, 0, 0, pixels, 0, NULL, NULL);
    application_need(app, status, "clEnqueueReadImage");
    for (cl_uint i = 0; i < 16; i++)
        application_answer(app, "pixel %u of the image = %#x", i, pixels[i / 4][i % 4]);
    if (sampler)
        opencl.clReleaseSampler(sampler);
}

static void printing(struct application *app)
{
    static const char source[] =
        "kernel void k(global uint *out) {\n"
        "    out[0] = 1 + printf(\"printed %d %#x %.2f %s\\n\", -5, 255, 1.5f, \"text\");\n"
        "    printf(\"printed %v2d\\n\", (int2)(3, 4));\n"
        "}\n";
    struct buf output = {0};
    bool has_printed = false;
    application_launch(app, application_kernel(app, application_build(app, source, NULL), "k"),
                       &one_item);
    fflush(stdout);
    channel_take_output(FILE_STDOUT, &output);
    /* The driver's own messages are in the same file. */
    struct span rest = buf_span(&output);
    for (struct span line; span_split(&rest, '\n', &line);) {
        if (span_starts(line, "printed"))
            application_answer(app, "a line of output = %.*s", SPAN_ARG(line));
        has_printed |= span_starts(line, "printed");
    }
    if (!has_printed)
        application_give_up(app, "the kernel's printf prints nothing");
    buf_free(&output);
}

/* An instruction of SPIR-V: its size and opcode, and then its operands. */
#define OP(opcode, ...)                                                                            \
    (1 + sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)) << 16 | (opcode), __VA_ARGS__

/* The module's kernel, k, writes the value of constant 1, which is 5 unless it is set. */
static void build_with_constant(struct application *app, cl_uint value)
{
    enum { /* the ids */
        KERNEL = 1,
        CONSTANT,
        VOID_TYPE,
        UINT,
        POINTER,
        TYPE,
        OUTPUT,
        BODY,
        BOUND
    };
    const bool is_wide = query_device_number(app->device, CL_DEVICE_ADDRESS_BITS) == 64;
    /* clang-format off */
    const uint32_t module[] = {
        0x07230203, 0x10000, 0, BOUND, 0,
        OP(17, 4), OP(17, 6),           /* OpCapability Addresses, Kernel */
        OP(14, is_wide ? 2 : 1, 2),     /* OpMemoryModel Physical64 or 32, OpenCL */
        OP(15, 6, KERNEL, 'k'),         /* OpEntryPoint Kernel */
        OP(3, 3, 102000),               /* OpSource OpenCL_C 1.2 */
        OP(71, CONSTANT, 1, 1),         /* OpDecorate SpecId 1 */
        OP(19, VOID_TYPE),                   /* OpTypeVoid */
        OP(21, UINT, 32, 0),            /* OpTypeInt */
        OP(32, POINTER, 5, UINT),       /* OpTypePointer CrossWorkgroup */
        OP(33, TYPE, VOID_TYPE, POINTER),    /* OpTypeFunction */
        OP(50, UINT, CONSTANT, 5),      /* OpSpecConstant */
        OP(54, VOID_TYPE, KERNEL, 0, TYPE),  /* OpFunction */
        OP(55, POINTER, OUTPUT),           /* OpFunctionParameter */
        OP(248, BODY),                  /* OpLabel */
        OP(62, OUTPUT, CONSTANT, 2, 4),    /* OpStore Aligned 4 */
        1 << 16 | 253, 1 << 16 | 56};   /* OpReturn, OpFunctionEnd */
    /* clang-format on */
    struct buf values = {0};
    constants_set(&values, 1, (struct span){(const char *)&value, sizeof value});
    cl_program program = application_build_module(
        app, (struct span){(const char *)module, sizeof module}, tool_keep(&values));
    application_launch(
        app, application_kernel(app, program, "k"),
        &(struct launch){tool_printf("the launch with the value %u", value), 1, {1}, .local = {1}});
}

static void constants(struct application *app)
{
    if (!device_takes_spirv(app->device))
        application_give_up(app, "the device takes no SPIR-V");
    build_with_constant(app, 20);
    build_with_constant(app, 30);
}

/* From OpenCL C 2.0 on, groups may be uneven. A linked binary can forget that. */
static const char *latest_language(cl_device_id device)
{
    if (strcmp(query_device_text(&tool.arena, device, CL_DEVICE_VERSION), "OpenCL 3") > 0)
        return "-cl-std=CL3.0";
    const char *language = query_device_text(&tool.arena, device, CL_DEVICE_OPENCL_C_VERSION);
    return span_starts(span_of(language), "OpenCL C 2") ? "-cl-std=CL2.0" : NULL;
}

static void linking(struct application *app)
{
    static const char header[] = "uint scale(uint x);\n#define FACTOR 9\n";
    static const char caller[] =
        "#include \"header.h\"\n"
        "kernel void k(global uint *out) { out[get_global_id(0)] = scale(get_local_id(0)); }\n";
    static const char callee[] = "#include \"header.h\"\n"
                                 "uint scale(uint x) { return FACTOR * x + 1; }\n";
    if (!query_device_number(app->device, CL_DEVICE_LINKER_AVAILABLE))
        application_give_up(app, "the device has no linker");
    cl_program objects[2];
    objects[0] = application_compile(app, caller, header, latest_language(app->device));
    objects[1] = application_compile(app, callee, header, latest_language(app->device));
    cl_kernel kernel = application_kernel(app, application_link(app, objects, 2), "k");
    application_launch(app, kernel, &(struct launch){"the launch", 1, {16}, .local = {8}});
    application_launch(
        app, kernel,
        &(struct launch){"a launch with uneven groups", 1, {12}, {8}, .may_be_refused = true});
}

static void header(struct application *app)
{
    static const char source[] = "#include \"" EXERCISE_HEADER "\"\n"
                                 "kernel void k(global uint *out) { out[0] = VALUE; }\n";
    application_launch(app, application_kernel(app, application_build(app, source, "-I."), "k"),
                       &one_item);
}

const struct exercise exercises[EXERCISE_COUNT] = {
    {"launches", .run = launches},     {"arguments", .run = arguments},
    {"attributes", .run = attributes}, {"images", .run = images},
    {"printf", .run = printing},       {"constants", .run = constants},
    {"link", .run = linking},          {"header", header, true},
};

void run_exercise(struct step *step)
{
    struct application app;
    application_open(&app, step_context(step), step->device);
    exercises[step->request.exercise].run(&app);
    if (!file_overwrite(EXERCISE_RECORD, application_close(&app)))
        fail_errno(&step->reply.fault, "write", EXERCISE_RECORD);
}
