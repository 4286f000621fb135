#include "layer/layer.h"

const cl_icd_dispatch *layer_next;

cl_int layer_answer(struct question question, const void *value, size_t size)
{
    if (question.into && question.room < size)
        return CL_INVALID_VALUE;
    if (question.into && size)
        memcpy(question.into, value, size);
    if (question.size_ret)
        *question.size_ret = size;
    return CL_SUCCESS;
}

cl_int layer_answer_text(struct question question, const char *text)
{
    return layer_answer(question, text, strlen(text) + 1);
}
