#include "worker/task.h"

#include "base/record.h"
#include "base/words.h"
#include "driver/pocl_cache.h"
#include "driver/variants.h"
#include "environment.h"
#include "finish/wishes.h"
#include "scratch.h"
#include "tool.h"
#include "worker/message.h"

void task_write_recipe(struct task *task, const struct recipe *recipe)
{
    struct buf record = {0};
    recipe_write(&record, recipe);
    record_add_buf(&task->request, "recipe", &record);
    buf_free(&record);
}

/* Turns the local sizes into wishes, once the kernels are known. */
static void spell_out_wishes(struct task *task)
{
    const struct span kernels = buf_span(&task->result->kernels);
    if (task->local_sizes)
        wishes_add_sizes(&task->wishes, kernels, span_of(task->local_sizes));
    if (task->required_sizes)
        wishes_add_required(&task->wishes, kernels);
}

bool task_has_work(struct task *task)
{
    if (task->compile)
        return true;
    if (task->finishing != FINISHING_VARIANTS)
        return task->unfinished;
    spell_out_wishes(task);
    return task->gather ||
           wishes_any_open(buf_span(&task->wishes), buf_span(&task->result->kernels));
}

/* The variants of one grid form that are wished for, as PoCL wants them listed. */
static void list_variants(const struct task *task, struct buf *list)
{
    struct span rest = buf_span(&task->wishes);
    for (struct wish wish; wishes_next(&rest, &wish);)
        if (span_ends(wish.shape, SHAPE_SMALL_GRID) == task->small_grids)
            words_add(list, wish.shape);
    buf_replace(list, " ", ",");
}

/* Some steps need a driver cache of the task's own. PoCL makes variants for every kernel, which
 * nobody else must find; and NVIDIA's cubin is picked from a cache that holds nothing else. One
 * also stands in where PoCL's is switched off. */
static struct span environment_for(struct task *task, const char *variants)
{
    const bool for_cubin = task->finishing == FINISHING_CUBIN && task->step == STEP_FINISH;
    const bool for_pocl =
        task->finishing == FINISHING_VARIANTS &&
        (*variants || pocl_cache_is_off(environment_get(task->environment, "POCL_KERNEL_CACHE")));
    if (!for_cubin && !for_pocl)
        return task->environment;
    if (!task->driver_cache)
        task->driver_cache = scratch_new_folder();
    struct buf overrides = {0};
    if (for_cubin) {
        environment_add(&overrides, "CUDA_CACHE_DISABLE", "0");
        environment_add(&overrides, "CUDA_CACHE_MAXSIZE", "4294967296");
        environment_add(&overrides, "CUDA_CACHE_PATH", task->driver_cache);
    } else {
        environment_add(&overrides, "POCL_KERNEL_CACHE", "1");
        environment_add(&overrides, "POCL_CACHE_DIR", task->driver_cache);
        environment_add(&overrides, "POCL_BINARY_SPECIALIZE_WG", variants);
    }
    return environment_merge(task->environment, &overrides);
}

static void submit(struct pool *pool, struct task *task, enum step_kind step, const char *variants)
{
    struct buf *message = &task->order.message;
    task->step = step;
    buf_resize(message, 0);
    record_add_number(message, "step", step);
    if (step == STEP_SPECIALIZE)
        record_add_number(message, "same-key", 1);
    record_add_number(message, "small-grids", task->small_grids);
    record_add(message, "wishes", buf_span(&task->wishes));
    message_write_result(message, task->result);
    buf_add(message, buf_span(&task->request));
    need_memory(!message->failed && !task->request.failed && !task->wishes.failed);
    task->order.environment = environment_for(task, variants);
    task->order.owner = task;
    pool_submit(pool, &task->order);
}

void task_start(struct pool *pool, struct task *task)
{
    submit(pool, task, task->compile ? STEP_COMPILE : STEP_FINISH, "");
}

/* One process makes only one of a size's two grid forms, so each form has a step. */
static bool specialize(struct pool *pool, struct task *task, bool small_grids)
{
    struct buf variants = {0};
    task->small_grids = small_grids;
    list_variants(task, &variants);
    const char *list = tool_keep(&variants).data;
    if (*list)
        submit(pool, task, STEP_SPECIALIZE, list);
    return *list != '\0';
}

/* False when there is no next step. */
static bool go_on(struct pool *pool, struct task *task, struct span reply)
{
    if (task->step == STEP_COMPILE) {
        task->compile = false;
        task->unfinished = record_number(reply, "unfinished") != 0;
        if (task->result->outcome > OUTCOME_MISS || !task_has_work(task))
            return false;
        submit(pool, task, STEP_FINISH, "");
        return true;
    }
    buf_set(&task->wishes, record_get(reply, "wishes"));
    if (task->step == STEP_FINISH)
        return task->specialize && (specialize(pool, task, true) || specialize(pool, task, false));
    return task->small_grids && specialize(pool, task, false);
}

struct task *task_continue(struct pool *pool, struct order *order)
{
    struct task *task = order->owner;
    const struct span reply = buf_span(&order->message);
    task->elapsed_ns += order->elapsed_ns;
    task->accident = order->accident;
    if (task->accident.reason != REASON_NONE)
        return task;
    task->held = record_number(reply, "held") != 0;
    if (*record_text(reply, "fault"))
        task->fault = tool_printf("%s", record_text(reply, "fault"));
    if (task->held || task->fault)
        return task;
    message_read_result(reply, task->result);
    return go_on(pool, task, reply) ? NULL : task;
}

const char *task_failure(const struct task *task)
{
    if (task->accident.reason != REASON_NONE) {
        const struct span output = span_trim(buf_span(&task->order.message));
        const char *line_end = memrchr(output.data, '\n', output.size);
        return tool_printf(
            "%s%s%.300s", task->accident.text, output.size ? ": " : "",
            arena_copy(&tool.arena,
                       line_end ? span_between(line_end + 1, span_end(output)) : output));
    }
    if (task->fault)
        return task->fault;
    return task->result->outcome > OUTCOME_MISS ? task->result->cause.text : NULL;
}

void task_free(struct task *task)
{
    if (task->driver_cache)
        scratch_remove_folder(task->driver_cache);
    buf_free(&task->request);
    buf_free(&task->wishes);
    buf_free(&task->order.message);
}
