/* The libcuda half. */
#include "impostor.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int index);
int cuDeviceGetUuid_v2(char *uuid, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(const void *context);
int cuLinkCreate_v2(unsigned count, const int *options, const uintptr_t *values, void **link);
int cuLinkAddData_v2(void *link, int type, const void *data, size_t size);
int cuLinkComplete(void *link, void **cubin, size_t *size);
int cuLinkDestroy(void *link);
int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **gpu);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **gpu);
int nvmlDeviceGetMemoryInfo(const void *gpu, unsigned long long *memory);

/* Of two GPUs, so that the first one is the wrong one. */
enum {
    OUR_GPU = 1
};

struct link {
    char *bytes;
    size_t size;
};

int cuInit(unsigned flags)
{
    return flags != 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return 0;
}

int cuDeviceGetUuid_v2(char *uuid, int device)
{
    for (size_t i = 0; i < strlen(GPU_UUID); i++)
        uuid[i] = (char)(device == OUR_GPU ? GPU_UUID[i] : 0);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = impostor_has_fault("exclusive") ? 3 : 0;
    return attribute != 20 || device != OUR_GPU;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    impostor_note("context");
    *context = context;
    return impostor_has_fault("memory") ? 2 : device != OUR_GPU;
}

int cuCtxSetCurrent(const void *context)
{
    return !context;
}

int cuLinkCreate_v2(unsigned count, const int *options, const uintptr_t *values, void **link)
{
    long registers = -1;
    long level = -1;
    char line[64];
    for (unsigned i = 0; i < count; i++) {
        registers = options[i] == 0 ? (long)values[i] : registers;
        level = options[i] == 7 ? (long)values[i] : level;
    }
    snprintf(line, sizeof line, "link %ld %ld", registers, level);
    impostor_note(line);
    *link = calloc(1, sizeof(struct link));
    return !*link;
}

int cuLinkAddData_v2(void *link, int type, const void *data, size_t size)
{
    struct link *state = link;
    const size_t header = strlen(CUBIN_HEADER);
    while (impostor_has_fault("hang"))
        pause();
    if (impostor_has_fault("crash"))
        abort();
    /* PTX is text, and must end in a NUL. */
    if (impostor_has_fault("link") || type != 1 || ((const char *)data)[size - 1] != '\0')
        return 218;
    state->size = header + size - 1;
    state->bytes = malloc(state->size + 1);
    if (state->bytes)
        memcpy(stpcpy(state->bytes, CUBIN_HEADER), data, size);
    return !state->bytes;
}

int cuLinkComplete(void *link, void **cubin, size_t *size)
{
    *cubin = ((struct link *)link)->bytes;
    *size = ((struct link *)link)->size;
    return 0;
}

int cuLinkDestroy(void *link)
{
    free(((struct link *)link)->bytes);
    free(link);
    return 0;
}

/* The management library. The GPU has NVIDIA_TEST_FREE_MIB of free memory. */

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 1;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **gpu)
{
    *gpu = gpu;
    return index != 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **gpu)
{
    *gpu = gpu;
    return strlen(uuid) != strlen("GPU-01234567-0123-0123-0123-0123456789ab");
}

int nvmlDeviceGetMemoryInfo(const void *gpu, unsigned long long *memory)
{
    const char *mebibytes = getenv("NVIDIA_TEST_FREE_MIB");
    memory[1] = mebibytes ? strtoull(mebibytes, NULL, 10) << 20 : 0;
    return !gpu || !mebibytes;
}
