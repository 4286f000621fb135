#include "reduce_op.h"

static float combine(uint op, float a, float b)
{
    switch (op) {
    case REDUCE_MIN:
        return fmin(a, b);
    case REDUCE_MAX:
        return fmax(a, b);
    default:
        return a + b;
    }
}

/* Each work-group reduces its slice of `in` to one value of `out`. `partial` has room for one
 * float per work-item. Any group size will do. */
kernel void reduce(global float *out, global const float *in, uint op, local float *partial)
{
    const size_t item = get_local_id(0);
    partial[item] = in[get_global_id(0)];

    /* Each round folds the upper half of the live values onto the lower. */
    for (size_t live = get_local_size(0); live > 1; live = (live + 1) / 2) {
        const size_t partner = item + (live + 1) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (partner < live)
            partial[item] = combine(op, partial[item], partial[partner]);
    }
    if (item == 0)
        out[get_group_id(0)] = partial[0];
}
