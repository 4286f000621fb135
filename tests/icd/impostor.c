/* The OpenCL half: it takes over entries of the real driver's own table. */
#include "impostor.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_icd_dispatch real;
static cl_platform_id platform;
static cl_program latest_cubin;

void impostor_note(const char *line)
{
    const char *path = getenv("NVIDIA_TEST_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "%s \n", line);
        fclose(log);
    }
}

bool impostor_has_fault(const char *name)
{
    const char *fault = getenv("NVIDIA_TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static cl_int answer(const char *value, size_t size, void *into, size_t *size_ret)
{
    if (into)
        memcpy(into, value, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL platform_info(cl_platform_id id, cl_platform_info what, size_t room,
                                        void *into, size_t *size_ret)
{
    return what == CL_PLATFORM_NAME || what == CL_PLATFORM_VENDOR
               ? answer("NVIDIA", sizeof "NVIDIA", into, size_ret)
               : real.clGetPlatformInfo(id, what, room, into, size_ret);
}

static cl_int CL_API_CALL device_info(cl_device_id id, cl_device_info what, size_t room, void *into,
                                      size_t *size_ret)
{
    enum {
        CAPABILITY_MAJOR = 0x4000,
        CAPABILITY_MINOR = 0x4001
    };
    const char *chosen = getenv("NVIDIA_TEST_CAPABILITY");
    const cl_uint capability = chosen ? (cl_uint)strtoul(chosen, NULL, 10) : 86;
    const cl_uint part = what == CAPABILITY_MAJOR ? capability / 10 : capability % 10;
    if (what == CAPABILITY_MAJOR || what == CAPABILITY_MINOR)
        return answer((const char *)&part, sizeof part, into, size_ret);
    return what == CL_DEVICE_UUID_KHR ? answer(GPU_UUID, CL_UUID_SIZE_KHR, into, size_ret)
                                      : real.clGetDeviceInfo(id, what, room, into, size_ret);
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *,
                                                                       size_t, void *),
                                             void *data, cl_int *status)
{
    impostor_note("context");
    return real.clCreateContext(properties, count, devices, notify, data, status);
}

static void leave_in_cache(const unsigned char *ptx, size_t size)
{
    char path[4096];
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = 31 * hash + ptx[i];
    snprintf(path, sizeof path, "%s/%x", getenv("CUDA_CACHE_PATH"), hash);
    FILE *file = getenv("NVIDIA_TEST_CACHE") ? fopen(path, "wbxe") : NULL;
    if (!file)
        return;
    fputs("a header", file);
    fwrite(ptx, 1, size, file);
    fputs("options" CUBIN_HEADER, file);
    fwrite(ptx, 1, size, file);
    fclose(file);
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *status)
{
    const size_t header = strlen(CUBIN_HEADER);
    const bool is_cubin = sizes[0] > header && memcmp(binaries[0], CUBIN_HEADER, header) == 0;
    const size_t size = sizes[0] - (is_cubin ? header : 0);
    const unsigned char *bytes = binaries[0] + (is_cubin ? header : 0);
    impostor_note(is_cubin ? "load cubin" : "load ptx");
    if (is_cubin && impostor_has_fault("refuse")) {
        *status = CL_INVALID_BINARY;
        return NULL;
    }
    cl_program program =
        real.clCreateProgramWithBinary(context, count, devices, &size, &bytes, statuses, status);
    if (!is_cubin)
        leave_in_cache(bytes, size);
    latest_cubin = is_cubin ? program : NULL;
    return program;
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data)
{
    size_t size = 0;
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    if (size > 1)
        impostor_note("compile");
    if (size > 1 && impostor_has_fault("slow"))
        sleep(1);
    return real.clBuildProgram(program, count, devices,
                               options && strstr(options, "-cl-nv-") ? "" : options, notify, data);
}

static cl_int CL_API_CALL program_info(cl_program program, cl_program_info what, size_t room,
                                       void *into, size_t *size_ret)
{
    size_t count = 1;
    if (what == CL_PROGRAM_KERNEL_NAMES)
        real.clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (count == 0)
        abort(); /* as the real one crashes */
    return real.clGetProgramInfo(program, what, room, into, size_ret);
}

static cl_int CL_API_CALL kernel_info(cl_kernel kernel, cl_kernel_info what, size_t room,
                                      void *into, size_t *size_ret)
{
    /* Oclgrind's own answer is garbage. */
    return what == CL_KERNEL_ATTRIBUTES ? answer("", 1, into, size_ret)
                                        : real.clGetKernelInfo(kernel, what, room, into, size_ret);
}

static cl_int CL_API_CALL work_group_info(cl_kernel kernel, cl_device_id device,
                                          cl_kernel_work_group_info what, size_t room, void *into,
                                          size_t *size_ret)
{
    const cl_int status = real.clGetKernelWorkGroupInfo(kernel, device, what, room, into, size_ret);
    if (latest_cubin && what == CL_KERNEL_WORK_GROUP_SIZE && into && impostor_has_fault("differ"))
        *(size_t *)into /= 2;
    return status;
}

static void take_over(void)
{
    void *driver = dlopen(getenv("NVIDIA_TEST_DRIVER"), RTLD_NOW | RTLD_LOCAL);
    clIcdGetPlatformIDsKHR_fn list =
        driver ? (clIcdGetPlatformIDsKHR_fn)dlsym(driver, "clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS)
        abort();
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    const size_t before = (uintptr_t)table % (size_t)sysconf(_SC_PAGESIZE);
    const size_t used = offsetof(cl_icd_dispatch, clCreateSubDevices);
    if (mprotect((char *)table - before, before + used, PROT_READ | PROT_WRITE) != 0)
        abort();
    memcpy(&real, table, used);
    table->clGetPlatformInfo = platform_info;
    table->clGetDeviceInfo = device_info;
    table->clCreateContext = create_context;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clBuildProgram = build;
    table->clGetProgramInfo = program_info;
    table->clGetKernelInfo = kernel_info;
    table->clGetKernelWorkGroupInfo = work_group_info;
}

static cl_int CL_API_CALL list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (!platform)
        take_over();
    if (room && platforms)
        *platforms = platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

CL_API_ENTRY void *CL_API_CALL clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clGetPlatformInfo") == 0)
        return (void *)platform_info;
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms : NULL;
}
