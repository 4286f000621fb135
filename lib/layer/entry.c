/* What the ICD loader calls. */
#include "layer/layer.h"

#include <stdatomic.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

/* From cl_layer.h, which older headers lack or have without the last two. */
enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241,
    LAYER_API_VERSION_100 = 100
};
EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_uint what, size_t room, void *into, size_t *size_ret);
EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *target,
                                        cl_uint *entries_ret, const cl_icd_dispatch **table_ret);
EXPORTED cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries,
                                                      const cl_icd_dispatch *target,
                                                      cl_uint *entries_ret,
                                                      const cl_icd_dispatch **table_ret,
                                                      const cl_ulong *properties);
EXPORTED cl_int CL_API_CALL clDeinitLayer(void);

const cl_icd_dispatch *next;
struct opencl opencl;

static atomic_bool in_use;

cl_int answer(struct question question, const void *value, size_t size)
{
    if (question.into && question.room < size)
        return CL_INVALID_VALUE;
    if (question.into && size)
        memcpy(question.into, value, size);
    if (question.size_ret)
        *question.size_ret = size;
    return CL_SUCCESS;
}

cl_int answer_text(struct question question, const char *text)
{
    return answer(question, text, strlen(text) + 1);
}

/* ocl-icd cuts OPENCL_LAYERS at its first colon, in place, so the application's children would
 * lose this layer. `clcc run` leaves a copy. Replacing a variable that exists swaps one pointer,
 * which other threads can bear. */
static void restore_layer_list(void)
{
    const char *whole = secure_getenv(LAYERS_COPY_VARIABLE);
    const char *left = secure_getenv("OPENCL_LAYERS");
    if (whole && left && span_starts(span_of(whole), left) && whole[strlen(left)] == ':')
        setenv("OPENCL_LAYERS", whole, 1);
}

cl_int CL_API_CALL clGetLayerInfo(cl_uint what, size_t room, void *into, size_t *size_ret)
{
    const cl_uint version = LAYER_API_VERSION_100;
    if (what == LAYER_NAME)
        return answer_text((struct question){room, into, size_ret}, "clcc " PACKAGE_VERSION);
    return what == LAYER_API_VERSION
               ? answer((struct question){room, into, size_ret}, &version, sizeof version)
               : CL_INVALID_VALUE;
}

cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_ret,
                               const cl_icd_dispatch **table_ret)
{
    /* Calls that stay NULL go from the loader straight to the next. */
    static cl_icd_dispatch table;
    const cl_uint own_entries = sizeof table / sizeof(void *);
    if (!target || !entries_ret || !table_ret ||
        entries <= offsetof(cl_icd_dispatch, clCreateProgramWithIL) / sizeof(void *))
        return CL_INVALID_VALUE;
    /* Listed twice, the layer would become its own next. */
    if (atomic_exchange(&in_use, true))
        return CL_INVALID_OPERATION;

    next = target;
#define FROM_NEXT(name) opencl.name = target->name;
    OPENCL_CALLS(FROM_NEXT)
    opencl.clCreateProgramWithIL = target->clCreateProgramWithIL;
    if (entries > offsetof(cl_icd_dispatch, clSetProgramSpecializationConstant) / sizeof(void *))
        opencl.clSetProgramSpecializationConstant = target->clSetProgramSpecializationConstant;
    install_programs(&table);
    install_building(&table);
    install_linking(&table);
    install_queries(&table);
    install_kernels(&table);
    install_launches(&table);
    install_extensions(&table);
    restore_layer_list();
    *entries_ret = entries < own_entries ? entries : own_entries;
    *table_ret = &table;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                             cl_uint *entries_ret,
                                             const cl_icd_dispatch **table_ret,
                                             const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(entries, target, entries_ret, table_ret);
}

cl_int CL_API_CALL clDeinitLayer(void)
{
    atomic_store(&in_use, false);
    return CL_SUCCESS;
}
