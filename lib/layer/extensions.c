/* Functions that an application gets by their address. They bypass the loader, so the layer hands
 * out its own: for the calls that it wraps in any case, and for the extensions that make a program
 * or take a built one, where it puts the twin in the program's place. */
#include "layer/past.h"

#include <stdatomic.h>

#include "layer/launches.h"
#include "opencl/program.h"

typedef void (*function)(void);

enum extension {
    FUNCTION_POINTER,
    VARIABLE_POINTER,
    READ_VARIABLE,
    WRITE_VARIABLE,
    READ_PIPE,
    WRITE_PIPE,
    CREATE_WITH_IL,
    SET_CONSTANT, /* drivers of OpenCL 2.1 and before have it by its address alone */
    EXTENSION_COUNT
};

static const char *const names[EXTENSION_COUNT] = {
    "clGetDeviceFunctionPointerINTEL",  "clGetDeviceGlobalVariablePointerINTEL",
    "clEnqueueReadGlobalVariableINTEL", "clEnqueueWriteGlobalVariableINTEL",
    "clEnqueueReadHostPipeINTEL",       "clEnqueueWriteHostPipeINTEL",
    "clCreateProgramWithILKHR",         "clSetProgramSpecializationConstant",
};

#define CORE_CALL(name)                                                                            \
    {                                                                                              \
#name, offsetof(cl_icd_dispatch, name)                                                     \
    }

/* The calls that the layer's table may hold. */
static const struct {
    const char *name;
    size_t offset;
} core_calls[] = {
    CORE_CALL(clBuildProgram),
    CORE_CALL(clCloneKernel),
    CORE_CALL(clCompileProgram),
    CORE_CALL(clCreateKernel),
    CORE_CALL(clCreateKernelsInProgram),
    CORE_CALL(clCreateProgramWithBinary),
    CORE_CALL(clCreateProgramWithIL),
    CORE_CALL(clCreateProgramWithSource),
    CORE_CALL(clEnqueueNDRangeKernel),
    CORE_CALL(clEnqueueTask),
    CORE_CALL(clFinish),
    CORE_CALL(clGetContextInfo),
    CORE_CALL(clGetExtensionFunctionAddress),
    CORE_CALL(clGetExtensionFunctionAddressForPlatform),
    CORE_CALL(clGetKernelArgInfo),
    CORE_CALL(clGetKernelInfo),
    CORE_CALL(clGetKernelWorkGroupInfo),
    CORE_CALL(clGetProgramBuildInfo),
    CORE_CALL(clGetProgramInfo),
    CORE_CALL(clLinkProgram),
    CORE_CALL(clReleaseKernel),
    CORE_CALL(clReleaseProgram),
    CORE_CALL(clRetainKernel),
    CORE_CALL(clRetainProgram),
    CORE_CALL(clWaitForEvents),
};

static const cl_icd_dispatch *own_table;

/* The driver's own, as last handed to the application. */
static _Atomic(function) latest[EXTENSION_COUNT];

struct redirection {
    struct pin pin;
    cl_program program;
    function real;
};

/* Two platforms may have the same extension, so the program's own is asked. */
static function driver_function(enum extension extension, cl_program handle)
{
    struct arena arena = {0};
    struct device_list devices = {0};
    const function own =
        handle && query_program_devices(&arena, handle, &devices) == CL_SUCCESS && devices.count
            ? query_extension(devices.at[0], names[extension])
            : NULL;
    arena_free(&arena);
    return own ? own : atomic_load(&latest[extension]);
}

static struct redirection redirect(enum extension extension, cl_program handle)
{
    struct redirection to = {pin_program(handle), NULL, driver_function(extension, handle)};
    to.program = program_with_code(&to.pin, handle);
    return to;
}

static cl_int end_redirection(struct redirection *to, cl_int status)
{
    unpin(&to->pin);
    return status;
}

static cl_int CL_API_CALL function_pointer(cl_device_id device, cl_program program,
                                           const char *name, cl_ulong *pointer)
{
    struct redirection to = redirect(FUNCTION_POINTER, program);
    return end_redirection(
        &to, ((__typeof__(&function_pointer))to.real)(device, to.program, name, pointer));
}

static cl_int CL_API_CALL variable_pointer(cl_device_id device, cl_program program,
                                           const char *name, size_t *size, void **pointer)
{
    struct redirection to = redirect(VARIABLE_POINTER, program);
    return end_redirection(
        &to, ((__typeof__(&variable_pointer))to.real)(device, to.program, name, size, pointer));
}

#define VARIABLE_TRANSFER(function_name, extension)                                                \
    static cl_int CL_API_CALL function_name(cl_command_queue queue, cl_program program,            \
                                            const char *name, cl_bool blocking, size_t size,       \
                                            size_t offset, void *data, cl_uint count,              \
                                            const cl_event *events, cl_event *event)               \
    {                                                                                              \
        struct redirection to = redirect(extension, program);                                      \
        return end_redirection(                                                                    \
            &to, ((__typeof__(&function_name))to.real)(queue, to.program, name, blocking, size,    \
                                                       offset, data, count, events, event));       \
    }

#define PIPE_TRANSFER(function_name, extension)                                                    \
    static cl_int CL_API_CALL function_name(                                                       \
        cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,            \
        void *data, size_t size, cl_uint count, const cl_event *events, cl_event *event)           \
    {                                                                                              \
        struct redirection to = redirect(extension, program);                                      \
        return end_redirection(&to, ((__typeof__(&function_name))to.real)(queue, to.program, name, \
                                                                          blocking, data, size,    \
                                                                          count, events, event));  \
    }

VARIABLE_TRANSFER(read_variable, READ_VARIABLE)
VARIABLE_TRANSFER(write_variable, WRITE_VARIABLE)
PIPE_TRANSFER(read_pipe, READ_PIPE)
PIPE_TRANSFER(write_pipe, WRITE_PIPE)

static cl_program CL_API_CALL create_with_il_by_address(cl_context context, const void *il,
                                                        size_t size, cl_int *status)
{
    struct arena arena = {0};
    struct device_list devices = {0};
    function real =
        context && query_context_devices(&arena, context, &devices) == CL_SUCCESS && devices.count
            ? query_extension(devices.at[0], names[CREATE_WITH_IL])
            : NULL;
    arena_free(&arena);
    real = real ? real : atomic_load(&latest[CREATE_WITH_IL]);
    return adopt_module(((__typeof__(&create_with_il_by_address))real)(context, il, size, status),
                        context, il, size);
}

static cl_int CL_API_CALL set_constant_by_address(cl_program handle, cl_uint id, size_t size,
                                                  const void *value)
{
    return set_constant_through((constant_setter)driver_function(SET_CONSTANT, handle), handle, id,
                                size, value);
}

/* For a program that libclcc has just made. */
static void leave_alone(cl_program handle)
{
    struct pin pin = pin_program(handle);
    if (!pin.program)
        return;
    begin_build(&pin);
    pin.program->left_alone = true;
    end_build(&pin);
    unpin(&pin);
}

static void *wrap(const char *name, void *real)
{
    static const function wrappers[EXTENSION_COUNT] = {
        (function)function_pointer,
        (function)variable_pointer,
        (function)read_variable,
        (function)write_variable,
        (function)read_pipe,
        (function)write_pipe,
        (function)create_with_il_by_address,
        (function)set_constant_by_address,
    };
    for (enum extension extension = 0; real && extension < EXTENSION_COUNT; extension++) {
        if (strcmp(name, names[extension]) == 0) {
            atomic_store(&latest[extension], (function)real);
            return (void *)wrappers[extension];
        }
    }
    void *own = wrap_launch_function(name, real);
    for (size_t i = 0; real && i < COUNT_OF(core_calls); i++)
        if (strcmp(name, core_calls[i].name) == 0)
            memcpy(&own, (const char *)own_table + core_calls[i].offset, sizeof own);
    return own ? own : real;
}

static void *CL_API_CALL address_for_platform(cl_platform_id platform, const char *name)
{
    if (name && strcmp(name, LEAVE_ALONE_FUNCTION) == 0)
        return (void *)leave_alone;
    if (name && strcmp(name, LEAVE_LINK_FUNCTION) == 0)
        return (void *)leave_next_link;
    return wrap(name, layer_next->clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void *CL_API_CALL address(const char *name)
{
    return wrap(name, layer_next->clGetExtensionFunctionAddress(name));
}

void install_extensions(cl_icd_dispatch *table)
{
    own_table = table;
    table->clGetExtensionFunctionAddressForPlatform = address_for_platform;
    table->clGetExtensionFunctionAddress = address;
}
