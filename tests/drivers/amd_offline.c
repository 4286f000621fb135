/* A layer that presents the offline devices of AMD's driver as ordinary ones. They compile, link
 * and load for a processor that the machine lacks, and they have no queues.
 *
 *     TEST_AMD_DEVICES=NAME[,NAME]...     the processors, in this order (default gfx1030) */
#include <CL/cl_ext.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "../icd/layer_entry.h"
#include "hardware.h"

#ifndef CL_CONTEXT_OFFLINE_DEVICES_AMD
#define CL_CONTEXT_OFFLINE_DEVICES_AMD 0x403F
#endif

enum {
    MAX_OFFLINE_DEVICES = 512
};

struct device_list {
    cl_device_id at[MAX_OFFLINE_DEVICES];
    size_t count;
};

/* The driver names them only as the members of a context. They outlive it. */
static bool list_offline_devices(cl_platform_id platform, cl_device_type type,
                                 struct device_list *list)
{
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)platform, CL_CONTEXT_OFFLINE_DEVICES_AMD, 1, 0};
    cl_context context = next->clCreateContextFromType(properties, type, NULL, NULL, NULL);
    if (!context)
        return false;
    size_t size = 0;
    const cl_int status =
        next->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof list->at, list->at, &size);
    next->clReleaseContext(context);
    list->count = size / sizeof(cl_device_id);
    return status == CL_SUCCESS;
}

static cl_device_id find_device(const struct device_list *list, const char *wanted)
{
    for (size_t i = 0; i < list->count; i++) {
        char name[128] = "";
        next->clGetDeviceInfo(list->at[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        if (strcmp(name, wanted) == 0)
            return list->at[i];
    }
    return NULL;
}

static bool is_amd(cl_platform_id platform)
{
    char vendor[128] = "";
    next->clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL);
    return strstr(vendor, "Advanced Micro Devices") != NULL;
}

static cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                                         cl_device_id *devices, cl_uint *count_ret)
{
    if (!is_amd(platform))
        return next->clGetDeviceIDs(platform, type, room, devices, count_ret);

    struct device_list offline;
    if (!list_offline_devices(platform, type, &offline))
        return CL_DEVICE_NOT_FOUND;
    struct hardware_setting names = hardware_setting("TEST_AMD_DEVICES", "gfx1030");
    cl_uint count = 0;
    for (char *rest = names.text; rest; count++) {
        cl_device_id device = find_device(&offline, strsep(&rest, ","));
        if (!device)
            return CL_DEVICE_NOT_FOUND;
        if (devices && count < room)
            devices[count] = device;
    }
    if (count_ret)
        *count_ret = count;
    return CL_SUCCESS;
}

static bool is_amd_device(cl_device_id device)
{
    cl_platform_id platform = NULL;
    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    return platform && is_amd(platform);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info what, size_t room,
                                          void *into, size_t *size_ret)
{
    static const char profile[] = "FULL_PROFILE";
    static const cl_bool yes = CL_TRUE;
    /* An offline device has no profile, and the driver crashes when it is asked for one. */
    if (what == CL_DEVICE_PROFILE && is_amd_device(device))
        return answer(profile, sizeof profile, room, into, size_ret);
    /* The same holds for these. */
    if ((what == CL_DEVICE_BUILT_IN_KERNELS || what == CL_DEVICE_SPIR_VERSIONS) &&
        is_amd_device(device))
        return answer("", 1, room, into, size_ret);
    /* It tells three sizes of a work-group, and no dimensions. */
    if (what == CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS && is_amd_device(device))
        return answer(&(cl_uint){3}, sizeof(cl_uint), room, into, size_ret);
    /* It also denies having the compiler that it has. */
    if ((what == CL_DEVICE_COMPILER_AVAILABLE || what == CL_DEVICE_LINKER_AVAILABLE) &&
        is_amd_device(device))
        return answer(&yes, sizeof yes, room, into, size_ret);
    return next->clGetDeviceInfo(device, what, room, into, size_ret);
}

/* A stand-in has AMD's name too, but no offline devices. */
void install(cl_icd_dispatch *table)
{
    if (getenv("CLCC_RUN_STAND_IN"))
        return;
    table->clGetDeviceIDs = get_device_ids;
    table->clGetDeviceInfo = get_device_info;
}
