#include "backend/nvidia/cuda.h"

#include "os/tool/library.h"

/* From the CUDA driver API and cl_khr_device_uuid. */
enum {
    CUDA_OK = 0,
    CUDA_OUT_OF_MEMORY = 2,
    ATTRIBUTE_COMPUTE_MODE = 20,
    JIT_MAX_REGISTERS = 0,
    JIT_ERROR_LOG = 5,
    JIT_ERROR_LOG_SIZE = 6,
    JIT_OPTIMIZATION_LEVEL = 7,
    INPUT_PTX = 1,
    DEVICE_UUID = 0x106A,
    UUID_SIZE = 16,
};

static struct {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int index);
    int (*cuDeviceGetUuid_v2)(char *uuid, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuLinkCreate_v2)(unsigned count, int *options, uintptr_t *values, void **link);
    int (*cuLinkAddData_v2)(void *link, int type, const void *data, size_t size, const char *name,
                            unsigned count, int *options, uintptr_t *values);
    int (*cuLinkComplete)(void *link, void **cubin, size_t *size);
    int (*cuLinkDestroy)(void *link);
} cuda;

static bool load(struct error *error)
{
    static void *library;
    if (!library)
        library = library_open("libcuda.so.1", BIND_NOW, error);
    if (!library)
        return false;
#define FIND(name) (cuda.name = (__typeof__(cuda.name))library_symbol(library, #name, error))
    if (!FIND(cuInit) || !FIND(cuDeviceGetCount) || !FIND(cuDeviceGet) ||
        !FIND(cuDeviceGetUuid_v2) || !FIND(cuDeviceGetAttribute) ||
        !FIND(cuDevicePrimaryCtxRetain) || !FIND(cuCtxSetCurrent) || !FIND(cuLinkCreate_v2) ||
        !FIND(cuLinkAddData_v2) || !FIND(cuLinkComplete) || !FIND(cuLinkDestroy))
        return false;
    const int status = cuda.cuInit(0);
    return status == CUDA_OK || fail(error, FAULT_SYSTEM, "cuInit failed with error %d", status);
}

static bool find_gpu(cl_device_id device, int *gpu, struct error *error)
{
    char wanted[UUID_SIZE];
    int count = 0;
    if (!load(error))
        return false;
    if (opencl.clGetDeviceInfo(device, DEVICE_UUID, sizeof wanted, wanted, NULL) == CL_SUCCESS)
        cuda.cuDeviceGetCount(&count);
    for (int i = 0; i < count; i++) {
        char uuid[UUID_SIZE];
        if (cuda.cuDeviceGet(gpu, i) == CUDA_OK && cuda.cuDeviceGetUuid_v2(uuid, *gpu) == CUDA_OK &&
            memcmp(uuid, wanted, sizeof uuid) == 0)
            return true;
    }
    return fail(error, FAULT_ABSENT, "libcuda does not know this GPU");
}

bool cuda_is_exclusive(cl_device_id device)
{
    int gpu = 0;
    int mode = 0;
    return find_gpu(device, &gpu, NULL) &&
           (cuda.cuDeviceGetAttribute(&mode, ATTRIBUTE_COMPUTE_MODE, gpu) != CUDA_OK || mode != 0);
}

bool cuda_link(cl_device_id device, struct span ptx, struct cuda_options options, struct buf *cubin,
               struct error *error)
{
    int gpu = 0;
    void *context = NULL;
    if (!find_gpu(device, &gpu, error))
        return false;
    /* The context stays for the next program, and goes with the process. */
    int status = cuda.cuDevicePrimaryCtxRetain(&context, gpu);
    if (status != CUDA_OK || (status = cuda.cuCtxSetCurrent(context)) != CUDA_OK)
        return fail(error, FAULT_SYSTEM, "the GPU cannot be opened: CUDA error %d", status);

    char log[512] = "";
    int names[4] = {JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE};
    uintptr_t values[4] = {(uintptr_t)log, sizeof log - 1};
    unsigned count = 2;
    if (options.max_registers >= 0) {
        names[count] = JIT_MAX_REGISTERS;
        values[count++] = (uintptr_t)options.max_registers;
    }
    if (options.optimization >= 0) {
        names[count] = JIT_OPTIMIZATION_LEVEL;
        values[count++] = (uintptr_t)options.optimization;
    }

    void *link = NULL;
    void *bytes = NULL;
    size_t size = 0;
    status = cuda.cuLinkCreate_v2(count, names, values, &link);
    if (status == CUDA_OK)
        status =
            cuda.cuLinkAddData_v2(link, INPUT_PTX, ptx.data, ptx.size + 1, "clcc", 0, NULL, NULL);
    if (status == CUDA_OK)
        status = cuda.cuLinkComplete(link, &bytes, &size);
    if (status == CUDA_OK)
        buf_set(cubin, (struct span){bytes, size});
    if (link)
        cuda.cuLinkDestroy(link);
    return status == CUDA_OK ||
           fail(error, status == CUDA_OUT_OF_MEMORY ? FAULT_SYSTEM : FAULT_INVALID,
                "libcuda's linker failed with error %d%s%.*s", status, *log ? ": " : "",
                (int)strcspn(log, "\n"), log);
}
