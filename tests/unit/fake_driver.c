#include "fake_driver.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_OBJECTS = 256,
    TEXT_SIZE = 512
};

struct _cl_platform_id {
    const cl_icd_dispatch *calls;
};

struct _cl_device_id {
    const cl_icd_dispatch *calls;
    const char *name;
};

struct _cl_context {
    const cl_icd_dispatch *calls;
};

struct _cl_program {
    const cl_icd_dispatch *calls;
    cl_uint references;
    bool is_loaded;
    char source[TEXT_SIZE];
    char binaries[FAKE_DEVICE_COUNT][TEXT_SIZE];
    const char *log;
    cl_build_status state;
};

struct _cl_kernel {
    const cl_icd_dispatch *calls;
    cl_uint references;
    cl_program program;
};

struct fake_driver fake;

static struct _cl_platform_id platform = {&fake_calls};
static struct _cl_device_id devices[] = {
    {&fake_calls, "Model A"}, {&fake_calls, "Model A"}, {&fake_calls, "Model B"}};
static struct _cl_context context = {&fake_calls};
const cl_device_id fake_devices[] = {&devices[0], &devices[1], &devices[2]};
cl_context fake_context = &context;

/* As in a real driver, a new object takes the address of one that has been released. */
static struct _cl_program programs[MOST_OBJECTS];
static struct _cl_kernel kernels[MOST_OBJECTS];

/* The last three parameters of every query. */
#define QUESTION size_t room, void *into, size_t *size_ret
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, into, size_ret)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, room, into, size_ret)

static cl_int answer(const void *value, size_t size, QUESTION)
{
    if (into && room < size)
        return CL_INVALID_VALUE;
    if (into)
        memcpy(into, value, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}

static void report(cl_int *status_ret, cl_int status)
{
    if (status_ret)
        *status_ret = status;
}

static cl_int get_platform_info(cl_platform_id id, cl_platform_info what, QUESTION)
{
    (void)id;
    return ANSWER_TEXT(what == CL_PLATFORM_VERSION ? "OpenCL 1.2" : "Fake");
}

static void *get_extension(cl_platform_id id, const char *name)
{
    (void)id, (void)name;
    return NULL;
}

static cl_int get_device_info(cl_device_id device, cl_device_info what, QUESTION)
{
    switch (what) {
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, &platform);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(device->name);
    case CL_DRIVER_VERSION:
        return ANSWER_TEXT(fake.version);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_context_info(cl_context id, cl_context_info what, QUESTION)
{
    (void)id;
    return what == CL_CONTEXT_DEVICES
               ? answer(fake_devices, sizeof fake_devices, room, into, size_ret)
               : CL_INVALID_VALUE;
}

static cl_program new_program(cl_int *status)
{
    cl_program program = programs;
    while (program->references)
        assert_true(++program < programs + MOST_OBJECTS);
    *program = (struct _cl_program){&fake_calls, 1, .log = "", .state = CL_BUILD_NONE};
    fake.live_programs++;
    report(status, CL_SUCCESS);
    return program;
}

static cl_program create_with_source(cl_context id, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status)
{
    (void)id;
    assert_int_equal(count, 1);
    cl_program program = new_program(status);
    snprintf(program->source, TEXT_SIZE, "%.*s", lengths ? (int)*lengths : TEXT_SIZE - 1, *strings);
    return program;
}

static cl_program create_with_binary(cl_context id, cl_uint count, const cl_device_id *chosen,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses __attribute__((unused)), cl_int *status)
{
    (void)id;
    fake.loads++;
    if (fake.load_status != CL_SUCCESS || fake.loads_to_refuse) {
        report(status, fake.loads_to_refuse ? CL_INVALID_BINARY : fake.load_status);
        fake.loads_to_refuse -= fake.loads_to_refuse > 0;
        return NULL;
    }
    cl_program program = new_program(status);
    program->is_loaded = true;
    for (cl_uint i = 0; i < count; i++) {
        char *binary = program->binaries[chosen[i] - devices];
        snprintf(binary, TEXT_SIZE, "%.*s", (int)sizes[i], binaries[i]);
        assert_holds(binary, chosen[i]->name);
    }
    return program;
}

static void compile(cl_program program, cl_uint count, const cl_device_id *chosen)
{
    const bool fails = strstr(program->source, "#error") != NULL;
    fake.compiles++;
    fake.compiled_devices += count;
    if (fake.during_compile)
        fake.during_compile();
    program->log = fails ? "an error" : strstr(program->source, "#warning") ? "a warning" : "";
    program->state = fails ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    for (cl_uint i = 0; i < count && !fails; i++)
        snprintf(program->binaries[chosen[i] - devices], TEXT_SIZE, "%u for %s", fake.compiles,
                 chosen[i]->name);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *chosen,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    (void)options;
    assert_true(program->references > 0);
    for (size_t i = 0; i < MOST_OBJECTS; i++)
        if (kernels[i].references && kernels[i].program == program)
            return CL_INVALID_OPERATION;
    if (program->is_loaded)
        program->state = CL_BUILD_SUCCESS;
    else
        compile(program, count ? count : FAKE_DEVICE_COUNT, count ? chosen : fake_devices);
    if (notify)
        notify(program, data);
    return program->state == CL_BUILD_SUCCESS ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int get_program_info(cl_program program, cl_program_info what, QUESTION)
{
    size_t sizes[FAKE_DEVICE_COUNT];
    assert_true(program->references > 0);
    for (size_t i = 0; i < FAKE_DEVICE_COUNT; i++)
        sizes[i] = fake.gives_no_binary ? 0 : strlen(program->binaries[i]);
    switch (what) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(cl_uint, program->references);
    case CL_PROGRAM_DEVICES:
        return answer(fake_devices, sizeof fake_devices, room, into, size_ret);
    case CL_PROGRAM_SOURCE:
        return ANSWER_TEXT(program->source);
    case CL_PROGRAM_NUM_KERNELS:
        return ANSWER(size_t, 1);
    case CL_PROGRAM_KERNEL_NAMES:
        return ANSWER_TEXT("k");
    case CL_PROGRAM_BINARY_SIZES:
        return answer(sizes, sizeof sizes, room, into, size_ret);
    case CL_PROGRAM_BINARIES:
        for (size_t i = 0; i < FAKE_DEVICE_COUNT; i++)
            if (sizes[i])
                memcpy(((char **)into)[i], program->binaries[i], sizes[i]);
        return CL_SUCCESS;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info what,
                             QUESTION)
{
    (void)device;
    assert_true(program->references > 0);
    return what == CL_PROGRAM_BUILD_STATUS ? ANSWER(cl_build_status, program->state)
           : what == CL_PROGRAM_BUILD_LOG  ? ANSWER_TEXT(program->log)
                                           : CL_INVALID_VALUE;
}

static cl_int retain_program(cl_program program)
{
    assert_true(program->references++ > 0);
    return CL_SUCCESS;
}

static cl_int release_program(cl_program program)
{
    assert_true(program->references > 0);
    fake.live_programs -= --program->references == 0;
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    cl_kernel kernel = kernels;
    report(status, program->state != CL_BUILD_SUCCESS ? CL_INVALID_PROGRAM_EXECUTABLE
                   : strcmp(name, "k") != 0           ? CL_INVALID_KERNEL_NAME
                                                      : CL_SUCCESS);
    if (program->state != CL_BUILD_SUCCESS || strcmp(name, "k") != 0)
        return NULL;
    while (kernel->references)
        assert_true(++kernel < kernels + MOST_OBJECTS);
    *kernel = (struct _cl_kernel){&fake_calls, 1, program};
    retain_program(program);
    fake.live_kernels++;
    return kernel;
}

static cl_int retain_kernel(cl_kernel kernel)
{
    assert_true(kernel->references++ > 0);
    return CL_SUCCESS;
}

static cl_int release_kernel(cl_kernel kernel)
{
    assert_true(kernel->references > 0);
    if (--kernel->references)
        return CL_SUCCESS;
    fake.live_kernels--;
    return release_program(kernel->program);
}

static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info what, QUESTION)
{
    assert_true(kernel->references > 0);
    return what == CL_KERNEL_FUNCTION_NAME ? ANSWER_TEXT("k")
           : what == CL_KERNEL_NUM_ARGS    ? ANSWER(cl_uint, 0)
           : what == CL_KERNEL_PROGRAM     ? ANSWER(cl_program, kernel->program)
                                           : CL_INVALID_VALUE;
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_work_group_info what, QUESTION)
{
    (void)kernel, (void)device;
    return what == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, 64) : CL_INVALID_VALUE;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *chosen,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    (void)properties, (void)count, (void)chosen, (void)notify, (void)data;
    report(status, CL_SUCCESS);
    return fake_context;
}

const cl_icd_dispatch fake_calls = {
    .clGetPlatformInfo = get_platform_info,
    .clGetExtensionFunctionAddressForPlatform = get_extension,
    .clGetDeviceInfo = get_device_info,
    .clCreateContext = create_context,
    .clGetContextInfo = get_context_info,
    .clCreateProgramWithSource = create_with_source,
    .clCreateProgramWithBinary = create_with_binary,
    .clBuildProgram = build_program,
    .clGetProgramInfo = get_program_info,
    .clGetProgramBuildInfo = get_build_info,
    .clRetainProgram = retain_program,
    .clReleaseProgram = release_program,
    .clCreateKernel = create_kernel,
    .clRetainKernel = retain_kernel,
    .clReleaseKernel = release_kernel,
    .clGetKernelInfo = get_kernel_info,
    .clGetKernelWorkGroupInfo = get_work_group_info,
};

void fake_reset(void)
{
    fake = (struct fake_driver){.version = "1.0"};
    memset(programs, 0, sizeof programs);
    memset(kernels, 0, sizeof kernels);
}

unsigned fake_origin(cl_kernel kernel, enum fake_device device)
{
    assert_non_null(kernel);
    return (unsigned)strtoul(kernel->program->binaries[device], NULL, 10);
}
