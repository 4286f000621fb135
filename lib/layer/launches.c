/* Launches, where the driver compiles for each shape of them. Elsewhere an enqueue only passes
 * through.
 *
 * An enqueue touches no file and starts nothing: it puts a shape that the entry has no code for on
 * a list in memory. The list goes to a worker when the application next waits, builds or releases,
 * or at its exit. What a killed application has launched is found in the driver's cache. */
#include "layer/launches.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "layer/layer.h"
#include "os/thread.h"
#include "serve/jobs.h"
#include "store/kernels.h"

/* The launches of one program on one target that no worker has heard of. */
struct untold {
    struct pin pin;
    const struct result *result;
    struct buf launches; /* lines of "KERNEL SHAPE" */
    struct untold *next;
};

/* Guards the list, and what every twin has noted. */
static struct mutex lock;
static _Atomic(struct untold *) all_untold;

/* Where the calls that hand the list over go on: the rest of this layer, or the next. */
static cl_icd_dispatch below;

/* Under the lock. Whether this process has yet to tell of the launch. Counts it if so. */
static bool is_news(struct twin *twin, const struct result *result, const char *kernel,
                    const char *shape)
{
    struct buf key = {0};
    buf_add(&key, digest_span(&result->key));
    buf_add_text(&key, kernel);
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
    buf_free(&key);
    return news;
}

/* Under the lock. A new item takes over the pin, which is left empty. NULL without memory. */
static struct untold *untold_for(struct pin *pin, const struct result *result)
{
    struct untold *untold = atomic_load(&all_untold);
    while (untold && untold->result != result)
        untold = untold->next;
    if (!untold && (untold = malloc(sizeof *untold))) {
        *untold = (struct untold){*pin, result, {0}, atomic_load(&all_untold)};
        *pin = (struct pin){0};
        atomic_store(&all_untold, untold);
    }
    return untold;
}

/* A command buffer's launch need not name its queue. It then counts for the first device. */
static const struct result *result_of_queue(const struct twin *twin, cl_command_queue queue)
{
    cl_device_id device = NULL;
    if (!queue)
        return twin->build.results.at[0];
    layer_next->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device ? build_result(&twin->build, device) : NULL;
}

static void note_launch(struct pin *pin, cl_kernel kernel, const struct launch *launch)
{
    const struct result *result = result_of_queue(pin->twin, launch->queue);
    if (!result || !outcome_is_cached(result->outcome))
        return;
    struct arena arena = {0};
    const char *name = query_kernel_text(&arena, kernel, CL_KERNEL_FUNCTION_NAME);
    const struct shape_name shape = shape_name(&launch->shape);
    if (kernel_lacks_shape(kernels_find(buf_span(&result->product.kernels), name), shape.text)) {
        mutex_lock(&lock);
        struct untold *untold =
            is_news(pin->twin, result, name, shape.text) ? untold_for(pin, result) : NULL;
        if (untold)
            buf_printf(&untold->launches, "%s %s\n", name, shape.text);
        mutex_unlock(&lock);
    }
    arena_free(&arena);
}

/* After a launch that has succeeded. */
static void watch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                  const size_t *offset, const size_t *global, const size_t *local)
{
    if (!global || !launches_are_watched())
        return;
    for (cl_uint i = 0; i < dimensions; i++)
        if (global[i] == 0 || (local && local[i] == 0))
            return;
    const struct launch launch = {shape_of_launch(dimensions, offset, global, local), queue};
    struct pin pin = pin_new_launch(kernel, &launch);
    if (pin.twin)
        note_launch(&pin, kernel, &launch);
    unpin(&pin);
}

/* It makes no call to the driver. */
static void tell_of(const struct untold *untold)
{
    if (!untold->launches.failed)
        job_for_launches(&untold->pin.twin->build, untold->result, buf_span(&untold->launches));
}

static void tell_worker(void)
{
    if (!atomic_load_explicit(&all_untold, memory_order_relaxed))
        return;
    mutex_lock(&lock);
    struct untold *untold = atomic_exchange(&all_untold, NULL);
    mutex_unlock(&lock);
    while (untold) {
        struct untold *following = untold->next;
        tell_of(untold);
        unpin(&untold->pin);
        buf_free(&untold->launches);
        free(untold);
        untold = following;
    }
}

/* The driver may be gone by now, so nothing is released. A fork may have copied the lock while it
 * was held, so that is not waited for. */
__attribute__((destructor)) static void tell_worker_at_exit(void)
{
    if (!mutex_try(&lock))
        return;
    for (const struct untold *untold = atomic_load(&all_untold); untold; untold = untold->next)
        tell_of(untold);
    mutex_unlock(&lock);
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local, cl_uint count,
                                        const cl_event *events, cl_event *event)
{
    const cl_int status = layer_next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                                             global, local, count, events, event);
    if (status == CL_SUCCESS)
        watch(queue, kernel, dimensions, offset, global, local);
    return status;
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                                       const cl_event *events, cl_event *event)
{
    const size_t one = 1;
    const cl_int status = layer_next->clEnqueueTask(queue, kernel, count, events, event);
    if (status == CL_SUCCESS)
        watch(queue, kernel, 1, NULL, &one, &one);
    return status;
}

/* clCommandNDRangeKernelKHR. The versions of cl_khr_command_buffer differ in what its pointers
 * point to, which is of no concern here. */
#define COMMAND_PARAMETERS                                                                         \
    void *buffer, cl_command_queue queue, const void *properties, cl_kernel kernel,                \
        cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local,       \
        cl_uint count, const void *points, void *point, void *handle
#define COMMAND_ARGUMENTS                                                                          \
    buffer, queue, properties, kernel, dimensions, offset, global, local, count, points, point,    \
        handle
typedef cl_int(CL_API_CALL *command_function)(COMMAND_PARAMETERS);

/* Each driver has a function of its own, and so needs a wrapper of its own. */
static _Atomic(command_function) driver_commands[4];

static cl_int command_range(size_t slot, COMMAND_PARAMETERS)
{
    const command_function real = atomic_load(&driver_commands[slot]);
    const cl_int status = real(COMMAND_ARGUMENTS);
    if (status == CL_SUCCESS)
        watch(queue, kernel, dimensions, offset, global, local);
    return status;
}

#define COMMAND_WRAPPER(slot)                                                                      \
    static cl_int CL_API_CALL command_range_##slot(COMMAND_PARAMETERS)                             \
    {                                                                                              \
        return command_range(slot, COMMAND_ARGUMENTS);                                             \
    }
COMMAND_WRAPPER(0)
COMMAND_WRAPPER(1)
COMMAND_WRAPPER(2)
COMMAND_WRAPPER(3)

void *wrap_launch_function(const char *name, void *real)
{
    static const command_function wrappers[COUNT_OF(driver_commands)] = {
        command_range_0, command_range_1, command_range_2, command_range_3};
    if (!name || !real || strcmp(name, "clCommandNDRangeKernelKHR") != 0)
        return NULL;
    for (size_t slot = 0; slot < COUNT_OF(wrappers); slot++) {
        command_function held = NULL;
        if (atomic_compare_exchange_strong(&driver_commands[slot], &held, (command_function)real) ||
            held == (command_function)real)
            return (void *)wrappers[slot];
    }
    /* A further driver's launches are found in its cache only. */
    return real;
}

static cl_int CL_API_CALL tell_at_finish(cl_command_queue queue)
{
    tell_worker();
    return below.clFinish(queue);
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    tell_worker();
    return below.clWaitForEvents(count, events);
}

/* This also lets go of the list's pins before they could keep a program alive. */
static cl_int CL_API_CALL tell_and_release_kernel(cl_kernel kernel)
{
    tell_worker();
    return below.clReleaseKernel(kernel);
}

static cl_int CL_API_CALL tell_and_build(cl_program program, cl_uint count,
                                         const cl_device_id *devices, const char *options,
                                         void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
    tell_worker();
    return below.clBuildProgram(program, count, devices, options, notify, data);
}

void install_launches(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;

    /* A layer that is set up a second time finds its own calls in the table. */
#define PUT_BEFORE(call, own)                                                                      \
    below.call = table->call && table->call != (own) ? table->call : layer_next->call;             \
    table->call = (own)
    PUT_BEFORE(clFinish, tell_at_finish);
    PUT_BEFORE(clWaitForEvents, wait_for_events);
    PUT_BEFORE(clReleaseKernel, tell_and_release_kernel);
    PUT_BEFORE(clBuildProgram, tell_and_build);
}
