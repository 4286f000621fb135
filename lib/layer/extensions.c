/* Extension functions that make a program or take a built one. They bypass the loader, so the layer
 * hands out its own, which put the twin in the program's place. */
#include "layer/layer.h"

#include <stdatomic.h>

#include "driver/program.h"

typedef void (*function)(void);

enum extension {
    FUNCTION_POINTER,
    VARIABLE_POINTER,
    READ_VARIABLE,
    WRITE_VARIABLE,
    READ_PIPE,
    WRITE_PIPE,
    CREATE_WITH_IL,
    EXTENSION_COUNT
};

static const char *const names[EXTENSION_COUNT] = {
    "clGetDeviceFunctionPointerINTEL",  "clGetDeviceGlobalVariablePointerINTEL",
    "clEnqueueReadGlobalVariableINTEL", "clEnqueueWriteGlobalVariableINTEL",
    "clEnqueueReadHostPipeINTEL",       "clEnqueueWriteHostPipeINTEL",
    "clCreateProgramWithILKHR",
};

/* The driver's own, as last handed to the application. */
static _Atomic(function) latest[EXTENSION_COUNT];

struct redirection {
    struct pin pin;
    cl_program program;
    function real;
};

/* Two platforms may have the same extension, so the program's own is asked. */
static struct redirection redirect(enum extension extension, cl_program handle)
{
    struct redirection to = {pin_with_code(handle), handle, atomic_load(&latest[extension])};
    struct arena arena = {0};
    struct device_list devices = {0};
    if (handle && query_program_devices(&arena, handle, &devices) == CL_SUCCESS && devices.count) {
        const function own = query_extension(devices.at[0], names[extension]);
        to.real = own ? own : to.real;
    }
    arena_free(&arena);
    if (to.pin.twin)
        to.program = to.pin.twin->program;
    return to;
}

static cl_int finish(struct redirection *to, cl_int status)
{
    unpin(&to->pin);
    return status;
}

static cl_int CL_API_CALL function_pointer(cl_device_id device, cl_program program,
                                           const char *name, cl_ulong *pointer)
{
    struct redirection to = redirect(FUNCTION_POINTER, program);
    return finish(&to, ((__typeof__(&function_pointer))to.real)(device, to.program, name, pointer));
}

static cl_int CL_API_CALL variable_pointer(cl_device_id device, cl_program program,
                                           const char *name, size_t *size, void **pointer)
{
    struct redirection to = redirect(VARIABLE_POINTER, program);
    return finish(
        &to, ((__typeof__(&variable_pointer))to.real)(device, to.program, name, size, pointer));
}

#define VARIABLE_TRANSFER(function_name, extension)                                                \
    static cl_int CL_API_CALL function_name(cl_command_queue queue, cl_program program,            \
                                            const char *name, cl_bool blocking, size_t size,       \
                                            size_t offset, void *data, cl_uint count,              \
                                            const cl_event *events, cl_event *event)               \
    {                                                                                              \
        struct redirection to = redirect(extension, program);                                      \
        return finish(&to, ((__typeof__(&function_name))to.real)(queue, to.program, name,          \
                                                                 blocking, size, offset, data,     \
                                                                 count, events, event));           \
    }

#define PIPE_TRANSFER(function_name, extension)                                                    \
    static cl_int CL_API_CALL function_name(                                                       \
        cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,            \
        void *data, size_t size, cl_uint count, const cl_event *events, cl_event *event)           \
    {                                                                                              \
        struct redirection to = redirect(extension, program);                                      \
        return finish(&to,                                                                         \
                      ((__typeof__(&function_name))to.real)(queue, to.program, name, blocking,     \
                                                            data, size, count, events, event));    \
    }

VARIABLE_TRANSFER(read_variable, READ_VARIABLE)
VARIABLE_TRANSFER(write_variable, WRITE_VARIABLE)
PIPE_TRANSFER(read_pipe, READ_PIPE)
PIPE_TRANSFER(write_pipe, WRITE_PIPE)

static cl_program CL_API_CALL create_with_il(cl_context context, const void *il, size_t size,
                                             cl_int *status)
{
    struct arena arena = {0};
    struct device_list devices = {0};
    function real =
        context && query_context_devices(&arena, context, &devices) == CL_SUCCESS && devices.count
            ? query_extension(devices.at[0], names[CREATE_WITH_IL])
            : NULL;
    arena_free(&arena);
    real = real ? real : atomic_load(&latest[CREATE_WITH_IL]);
    return adopt_module(((__typeof__(&create_with_il))real)(context, il, size, status), context, il,
                        size);
}

static void leave_alone(cl_program handle)
{
    withdraw(handle);
}

static void *wrap(const char *name, void *real)
{
    static const function wrappers[EXTENSION_COUNT] = {
        (function)function_pointer, (function)variable_pointer, (function)read_variable,
        (function)write_variable,   (function)read_pipe,        (function)write_pipe,
        (function)create_with_il,
    };
    for (enum extension extension = 0; real && extension < EXTENSION_COUNT; extension++) {
        if (strcmp(name, names[extension]) == 0) {
            atomic_store(&latest[extension], (function)real);
            return (void *)wrappers[extension];
        }
    }
    return real;
}

static void *CL_API_CALL address_for_platform(cl_platform_id platform, const char *name)
{
    if (name && strcmp(name, LEAVE_ALONE_FUNCTION) == 0)
        return (void *)leave_alone;
    if (name && strcmp(name, LEAVE_LINK_FUNCTION) == 0)
        return (void *)leave_next_link;
    return wrap(name, next->clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void *CL_API_CALL address(const char *name)
{
    return wrap(name, next->clGetExtensionFunctionAddress(name));
}

void install_extensions(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddressForPlatform = address_for_platform;
    table->clGetExtensionFunctionAddress = address;
}
