#include "layer_entry.h"

#include <string.h>

static cl_icd_dispatch table;
const cl_icd_dispatch *next;

cl_int answer(const void *value, size_t size, size_t room, void *into, size_t *size_ret)
{
    if (into && room < size)
        return CL_INVALID_VALUE;
    if (into)
        memcpy(into, value, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                               void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                            const cl_icd_dispatch *target_dispatch,
                                            cl_uint *num_entries_ret,
                                            const cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint own_entries = sizeof table / sizeof(void *);
    next = target_dispatch;
    install(&table);
    *num_entries_ret = num_entries < own_entries ? num_entries : own_entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
