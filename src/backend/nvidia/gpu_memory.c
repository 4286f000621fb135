#include "backend/nvidia/gpu_memory.h"

#include "cli/tool.h"
#include "os/tool/library.h"

enum {
    CONTEXT_MIB = 560, /* a little more than one takes on the largest GPUs */
    SHARE = 4,
    CONTEXTS_IF_UNKNOWN = 2,
    NVML_OK = 0,
    DEVICE_UUID = 0x106A, /* from cl_khr_device_uuid */
    UUID_SIZE = 16,
};

struct nvml_memory {
    unsigned long long total, free, used;
};

static struct {
    int (*nvmlInit_v2)(void);
    int (*nvmlDeviceGetCount_v2)(unsigned *count);
    int (*nvmlDeviceGetHandleByIndex_v2)(unsigned index, void **gpu);
    int (*nvmlDeviceGetHandleByUUID)(const char *uuid, void **gpu);
    int (*nvmlDeviceGetMemoryInfo)(void *gpu, struct nvml_memory *memory);
} nvml;

static bool load(void)
{
    static bool was_tried;
    static bool is_loaded;
    if (was_tried)
        return is_loaded;
    was_tried = true;
    void *library = library_open("libnvidia-ml.so.1", BIND_WHEN_USED, NULL);
#define FIND(name) (nvml.name = (__typeof__(nvml.name))library_symbol(library, #name, NULL))
    is_loaded = library && FIND(nvmlInit_v2) && FIND(nvmlDeviceGetCount_v2) &&
                FIND(nvmlDeviceGetHandleByIndex_v2) && FIND(nvmlDeviceGetHandleByUUID) &&
                FIND(nvmlDeviceGetMemoryInfo) && nvml.nvmlInit_v2() == NVML_OK;
    return is_loaded;
}

static bool find_gpu(cl_device_id device, void **gpu)
{
    unsigned char uuid[UUID_SIZE];
    struct buf name = {0};
    if (!device ||
        opencl.clGetDeviceInfo(device, DEVICE_UUID, sizeof uuid, uuid, NULL) != CL_SUCCESS)
        return false;
    buf_add_text(&name, "GPU");
    for (size_t i = 0; i < sizeof uuid; i++)
        buf_printf(&name, i % 2 == 0 && i != 2 && i <= 10 ? "-%02x" : "%02x", uuid[i]);
    return nvml.nvmlDeviceGetHandleByUUID(tool_keep(&name).data, gpu) == NVML_OK;
}

static size_t count_on(void *gpu)
{
    struct nvml_memory memory;
    return nvml.nvmlDeviceGetMemoryInfo(gpu, &memory) == NVML_OK
               ? (size_t)((memory.free >> 20) / SHARE / CONTEXT_MIB)
               : CONTEXTS_IF_UNKNOWN;
}

size_t gpu_count_contexts(cl_device_id device)
{
    void *gpu = NULL;
    unsigned count = 0;
    size_t least = SIZE_MAX;
    if (!load())
        return CONTEXTS_IF_UNKNOWN;
    if (find_gpu(device, &gpu))
        return count_on(gpu);
    nvml.nvmlDeviceGetCount_v2(&count);
    for (unsigned i = 0; i < count; i++) {
        const size_t fitting =
            nvml.nvmlDeviceGetHandleByIndex_v2(i, &gpu) == NVML_OK ? count_on(gpu) : SIZE_MAX;
        least = fitting < least ? fitting : least;
    }
    return least == SIZE_MAX ? CONTEXTS_IF_UNKNOWN : least;
}
