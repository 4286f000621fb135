/* Launches, where the driver compiles for each shape of them: those that an entry has no code for
 * go to a worker. Elsewhere an enqueue only passes through. */
#include "layer/layer.h"

#include <pthread.h>

#include "build/queue.h"
#include "driver/kernels.h"

/* Guards what every twin has noted. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Whether this process has yet to tell of the launch. Counts it if so. */
static bool is_news(struct twin *twin, const struct result *result, const char *kernel,
                    const char *shape)
{
    struct buf key = {0};
    buf_add(&key, digest_span(&result->key));
    buf_add_text(&key, kernel);
    pthread_mutex_lock(&lock);
    struct arena *arena = &twin->noted_arena;
    size_t *count = map_get(&twin->noted, buf_span(&key));
    if (!count && (count = arena_alloc(arena, sizeof *count)))
        map_put(&twin->noted, arena, buf_span(&key), count);
    buf_printf(&key, " %s", shape);
    const bool news = count && *count < MAX_LAUNCHES && !key.failed &&
                      !map_get(&twin->noted, buf_span(&key)) &&
                      map_put(&twin->noted, arena, buf_span(&key), count);
    if (news)
        ++*count;
    pthread_mutex_unlock(&lock);
    buf_free(&key);
    return news;
}

static void note(struct twin *twin, cl_kernel kernel, const struct launch *launch)
{
    cl_device_id device = NULL;
    next->clGetCommandQueueInfo(launch->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                                NULL);
    const struct result *result = device ? build_result(&twin->build, device) : NULL;
    if (!result || result->outcome > OUTCOME_MISS)
        return;
    struct arena arena = {0};
    const char *name = query_kernel_text(&arena, kernel, CL_KERNEL_FUNCTION_NAME);
    const struct shape_name shape = shape_name(&launch->shape);
    if (variants_lack(kernels_find(buf_span(&result->kernels), name), shape.text) &&
        is_news(twin, result, name, shape.text))
        queue_launch(&twin->build, result, name, shape.text);
    arena_free(&arena);
}

static void watch(cl_kernel kernel, const struct launch *launch)
{
    struct pin pin = pin_new_launch(kernel, launch);
    if (pin.twin)
        note(pin.twin, kernel, launch);
    unpin(&pin);
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local, cl_uint count,
                                        const cl_event *events, cl_event *event)
{
    const cl_int status = next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                       local, count, events, event);
    if (status != CL_SUCCESS || !global || !launches_are_watched())
        return status;
    for (cl_uint i = 0; i < dimensions; i++)
        if (global[i] == 0 || (local && local[i] == 0))
            return status;
    watch(kernel, &(struct launch){shape_of_launch(dimensions, offset, global, local), queue});
    return status;
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                                       const cl_event *events, cl_event *event)
{
    const size_t one = 1;
    const cl_int status = next->clEnqueueTask(queue, kernel, count, events, event);
    if (status == CL_SUCCESS && launches_are_watched())
        watch(kernel, &(struct launch){shape_of_launch(1, NULL, &one, &one), queue});
    return status;
}

void install_launches(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
