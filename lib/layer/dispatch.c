#include "layer/dispatch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "os/library_access.h"

struct driver {
    const cl_icd_dispatch *table;
    cl_icd_dispatch calls; /* as they were */
    const struct driver *next;
};

static _Atomic(const struct driver *) drivers;

static const cl_icd_dispatch *table_of(const void *object)
{
    return *(const cl_icd_dispatch *const *)object;
}

static const cl_icd_dispatch *driver_calls(const void *object)
{
    static const cl_icd_dispatch none;
    if (!object)
        return &none;
    for (const struct driver *driver = atomic_load(&drivers); driver; driver = driver->next)
        if (driver->table == table_of(object))
            return &driver->calls;
    return table_of(object);
}

static void *refuse_to_make(cl_int *status, cl_int error)
{
    if (status)
        *status = error;
    return NULL;
}

#define QUESTION size_t room, void *into, size_t *size_ret
#define ANSWER room, into, size_ret
#define DEVICES cl_uint count, const cl_device_id *devices, const char *options
#define NOTIFY void(CL_CALLBACK * notify)(cl_program, void *), void *data
#define EVENTS cl_uint count, const cl_event *events, cl_event *event

/* X(name, result type, the object that tells the driver, result without one, parameters, arguments)
 */
// clang-format off
#define FORWARDED_CALLS(X) \
    X(clBuildProgram, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, DEVICES, NOTIFY), (program, count, devices, options, notify, data)) \
    X(clCloneKernel, cl_kernel, kernel, refuse_to_make(status, CL_INVALID_KERNEL), \
      (cl_kernel kernel, cl_int *status), (kernel, status)) \
    X(clCompileProgram, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, DEVICES, cl_uint header_count, const cl_program *headers, \
       const char **names, NOTIFY), \
      (program, count, devices, options, header_count, headers, names, notify, data)) \
    X(clCreateKernel, cl_kernel, program, refuse_to_make(status, CL_INVALID_PROGRAM), \
      (cl_program program, const char *name, cl_int *status), (program, name, status)) \
    X(clCreateKernelsInProgram, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count), \
      (program, room, kernels, count)) \
    X(clCreateProgramWithBinary, cl_program, context, refuse_to_make(status, CL_INVALID_CONTEXT), \
      (cl_context context, cl_uint count, const cl_device_id *devices, const size_t *sizes, \
       const unsigned char **binaries, cl_int *statuses, cl_int *status), \
      (context, count, devices, sizes, binaries, statuses, status)) \
    X(clCreateProgramWithIL, cl_program, context, refuse_to_make(status, CL_INVALID_CONTEXT), \
      (cl_context context, const void *il, size_t size, cl_int *status), \
      (context, il, size, status)) \
    X(clCreateProgramWithSource, cl_program, context, refuse_to_make(status, CL_INVALID_CONTEXT), \
      (cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *status), \
      (context, count, texts, sizes, status)) \
    X(clEnqueueNDRangeKernel, cl_int, queue, CL_INVALID_COMMAND_QUEUE, \
      (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
       const size_t *global, const size_t *local, EVENTS), \
      (queue, kernel, dimensions, offset, global, local, count, events, event)) \
    X(clEnqueueTask, cl_int, queue, CL_INVALID_COMMAND_QUEUE, \
      (cl_command_queue queue, cl_kernel kernel, EVENTS), (queue, kernel, count, events, event)) \
    X(clFinish, cl_int, queue, CL_INVALID_COMMAND_QUEUE, (cl_command_queue queue), (queue)) \
    X(clGetCommandQueueInfo, cl_int, queue, CL_INVALID_COMMAND_QUEUE, \
      (cl_command_queue queue, cl_uint what, QUESTION), (queue, what, ANSWER)) \
    X(clGetContextInfo, cl_int, context, CL_INVALID_CONTEXT, \
      (cl_context context, cl_uint what, QUESTION), (context, what, ANSWER)) \
    X(clGetDeviceInfo, cl_int, device, CL_INVALID_DEVICE, \
      (cl_device_id device, cl_uint what, QUESTION), (device, what, ANSWER)) \
    X(clGetExtensionFunctionAddressForPlatform, void *, platform, NULL, \
      (cl_platform_id platform, const char *name), (platform, name)) \
    X(clGetKernelArgInfo, cl_int, kernel, CL_INVALID_KERNEL, \
      (cl_kernel kernel, cl_uint index, cl_uint what, QUESTION), (kernel, index, what, ANSWER)) \
    X(clGetKernelInfo, cl_int, kernel, CL_INVALID_KERNEL, \
      (cl_kernel kernel, cl_uint what, QUESTION), (kernel, what, ANSWER)) \
    X(clGetKernelWorkGroupInfo, cl_int, kernel, CL_INVALID_KERNEL, \
      (cl_kernel kernel, cl_device_id device, cl_uint what, QUESTION), \
      (kernel, device, what, ANSWER)) \
    X(clGetPlatformInfo, cl_int, platform, CL_INVALID_PLATFORM, \
      (cl_platform_id platform, cl_uint what, QUESTION), (platform, what, ANSWER)) \
    X(clGetProgramBuildInfo, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, cl_device_id device, cl_uint what, QUESTION), \
      (program, device, what, ANSWER)) \
    X(clGetProgramInfo, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, cl_uint what, QUESTION), (program, what, ANSWER)) \
    X(clLinkProgram, cl_program, context, refuse_to_make(status, CL_INVALID_CONTEXT), \
      (cl_context context, DEVICES, cl_uint input_count, const cl_program *inputs, NOTIFY, \
       cl_int *status), \
      (context, count, devices, options, input_count, inputs, notify, data, status)) \
    X(clReleaseKernel, cl_int, kernel, CL_INVALID_KERNEL, (cl_kernel kernel), (kernel)) \
    X(clReleaseProgram, cl_int, program, CL_INVALID_PROGRAM, (cl_program program), (program)) \
    X(clRetainKernel, cl_int, kernel, CL_INVALID_KERNEL, (cl_kernel kernel), (kernel)) \
    X(clRetainProgram, cl_int, program, CL_INVALID_PROGRAM, (cl_program program), (program)) \
    X(clSetProgramSpecializationConstant, cl_int, program, CL_INVALID_PROGRAM, \
      (cl_program program, cl_uint id, size_t size, const void *value), \
      (program, id, size, value)) \
    X(clWaitForEvents, cl_int, count && events ? events[0] : NULL, CL_INVALID_VALUE, \
      (cl_uint count, const cl_event *events), (count, events))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
#define DEFINE_FORWARDER(name, type, object, refusal, parameters, arguments)                       \
    static type CL_API_CALL forward_##name parameters                                              \
    {                                                                                              \
        const cl_icd_dispatch *calls = driver_calls(object);                                       \
        return calls->name ? calls->name arguments : (refusal);                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)
FORWARDED_CALLS(DEFINE_FORWARDER)

/* No object tells the driver here. */
static void *CL_API_CALL forward_address(const char *name)
{
    void *found = NULL;
    for (const struct driver *driver = atomic_load(&drivers); driver && !found;
         driver = driver->next)
        if (driver->calls.clGetExtensionFunctionAddress)
            found = driver->calls.clGetExtensionFunctionAddress(name);
    return found;
}

#define FORWARDER(name, ...) .name = forward_##name,
const cl_icd_dispatch dispatch_to_drivers = {.clGetExtensionFunctionAddress = forward_address,
                                             FORWARDED_CALLS(FORWARDER)};

/* A table does not tell its length. It may end with the last call of the platform's version. */
static size_t count_sure_slots(cl_platform_id platform)
{
    char version[1024] = "";
    table_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1,
                                          version, NULL);
    if (strcmp(version, "OpenCL 2.2") >= 0)
        return SLOT_OF(clSetProgramSpecializationConstant) + 1;
    if (strcmp(version, "OpenCL 2.1") >= 0)
        return SLOT_OF(clCreateProgramWithIL) + 1;
    return strcmp(version, "OpenCL 1.2") >= 0
               ? SLOT_OF(clGetExtensionFunctionAddressForPlatform) + 1
               : 0;
}

void dispatch_take_over(cl_platform_id platform, const cl_icd_dispatch *own)
{
    if (!platform || !table_of(platform) || driver_calls(platform) != table_of(platform))
        return;
    const size_t count = count_sure_slots(platform);
    struct driver *driver = count ? calloc(1, sizeof *driver) : NULL;
    if (!driver)
        return;
    driver->table = table_of(platform);
    driver->next = atomic_load(&drivers);
    memcpy(&driver->calls, driver->table, count * sizeof(void *));
    atomic_store(&drivers, driver);

    void *present[SLOT_COUNT];
    void *wanted[SLOT_COUNT];
    memcpy(present, &driver->calls, sizeof present);
    memcpy(wanted, own, sizeof wanted);
    for (size_t slot = 0; slot < count; slot++)
        if (!present[slot] || slot == SLOT_OF(clGetExtensionFunctionAddress))
            wanted[slot] = NULL;
    library_edit_table(driver->table, wanted, count);
}
