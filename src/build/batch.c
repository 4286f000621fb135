#include "build/batch.h"

#include <stdlib.h>

#include "backend/registry.h"
#include "backend/wanted_variants.h"
#include "base/words.h"
#include "cli/tool_cache.h"
#include "flow/build.h"
#include "remote/push_queue.h"
#include "remote/state.h"
#include "runner/runner.h"
#include "serve/account.h"

struct input {
    struct planned_file file;
    size_t part;    /* of a file */
    size_t pending; /* results still to come */
};

typedef VEC(struct input *) input_list;

/* One file on one target. */
struct file_target {
    struct input *input;
    struct build *build;
    struct result *result;
    struct task task;
};

struct batch {
    const struct batch_options *options;
    struct runner runner;
    bool has_linked;
    struct header_table headers;
    input_list to_fetch; /* they have missed here, and the remote is asked for all at once */
    struct map started;  /* the keys that have gone to a child */
    input_list deferred; /* they have one of those keys, so they will probably hit later */
    VEC(struct file_target *) to_start;
    bool *has_failure; /* for each part */
};

static const struct device *device_of(const struct batch *batch, const struct result *result)
{
    const struct device *const *device = batch->options->devices->at;
    while (result->device ? (*device)->id != result->device
                          : device_target(*device) != result->target)
        device++;
    return *device;
}

static void settle(struct batch *batch, struct input *input)
{
    if (--input->pending > 0)
        return;
    VEC_EACH(build, &input->file.builds) {
        account_build(*build);
        VEC_EACH(result, &(*build)->results)
            batch->has_failure[input->part] |=
                (*result)->outcome == OUTCOME_FAILED || build_is_hopeless(*build);
    }
    batch->options->finished(&input->file, NULL, batch->options->data);
    planned_file_free(&input->file);
    batch->runner.done++;
}

bool build_is_hopeless(const struct build *build)
{
    return build->uncached.reason == REASON_LIMIT || build->plan->scan.endless;
}

/* Readies the task for an entry that was found. It returns false if there is nothing to do. */
static bool plan_upgrade(const struct batch_options *options, struct file_target *item)
{
    struct result *result = item->result;
    struct task *task = &item->task;
    struct entry_state *entry = &task->entry;
    struct cause cause;
    entry->replace = true;
    if (options->force) {
        entry->product.compile_ns = 0;
        entry->cause = cause_of(REASON_FORCED, "--force was given");
        wanted_add_present(&entry->wanted, buf_span(&entry->product.kernels));
        task->request.recompiles = task->compile = true;
        return true;
    }
    entry->cause = cause_of(REASON_UPGRADE, "the entry %s",
                            entry->unfinished ? "was not finished" : "lacked a local size");
    if (!task_has_work(task))
        return false;
    if (cache_can_store(item->build->cache, &cause))
        return true;
    /* In a cache that cannot be written, the hit stands unless the user asked for what it lacks. */
    if (task->backend->specialize &&
        !words_cover(buf_span(&entry->product.local_sizes), span_of(options->local_sizes)))
        result_uncached(result, cause);
    return false;
}

/* After the look-up. The task has the result's product until drop_task gives it back. */
static bool plan_task(const struct batch *batch, struct file_target *item)
{
    const struct build *build = item->build;
    struct result *result = item->result;
    const bool found = result->outcome == OUTCOME_HIT;
    const bool unfinished = build_is_unfinished(build, result);
    product_free_code(&result->product);
    item->task = (struct task){
        .name = item->input->file.path,
        .backend = backend_for(build->plan->is_executable ? build->plan->vendor->name : ""),
        .request = {.device = device_of(batch, result)->label,
                    .target = tool_printf("%s", digest_hex(result->target->digest).text),
                    .directory = batch->options->listen ? build->plan->directory : NULL,
                    .time_ns = build->plan->time_ns,
                    .local_sizes = batch->options->local_sizes,
                    .required_sizes = true,
                    .asked_remote = true},
        .entry = {result->key, found ? OUTCOME_MISS : result->outcome, result->cause,
                  result->search.replace, unfinished, .product = result->product},
        .environment = device_environment(device_of(batch, result)),
        .compile = !found,
        .specialize = true,
        .device = device_of(batch, result)->id,
        .owner = item};
    result->product = (struct product){0};
    return !build_is_hopeless(build) && (!found || plan_upgrade(batch->options, item));
}

static void drop_task(struct file_target *item)
{
    item->result->product = item->task.entry.product;
    item->task.entry.product = (struct product){0};
    task_free(&item->task);
}

/* Looks the file up. Returns the list in which it must wait, or NULL if it can be built now. */
static input_list *look_up(struct batch *batch, const struct input *input, bool may_defer)
{
    input_list *waiting = NULL;
    VEC_EACH(build, &input->file.builds) {
        build_find(*build, FIND_HERE);
        VEC_EACH(result, &(*build)->results) {
            if (!batch->options->force && fetch_is_due(tool_cache(), *result))
                waiting = &batch->to_fetch;
            else if (!waiting && may_defer && !batch->options->listen &&
                     map_get(&batch->started, digest_span(&(*result)->key)))
                waiting = &batch->deferred;
        }
    }
    return waiting;
}

static void begin(struct batch *batch, struct input *input, bool may_defer)
{
    input_list *waiting = look_up(batch, input, may_defer);
    if (waiting) {
        TOOL_PUSH(waiting, input);
        return;
    }
    input->pending = 1;
    VEC_EACH(build, &input->file.builds) {
        VEC_EACH(result, &(*build)->results) {
            struct file_target *item = tool_alloc(sizeof *item);
            *item = (struct file_target){input, *build, .result = *result};
            if (!plan_task(batch, item)) {
                drop_task(item);
                continue;
            }
            input->pending++;
            need_memory(map_put(&batch->started, &tool.arena, digest_span(&(*result)->key), item));
            recipe_write(&item->task.request.recipe, &(*build)->plan->recipe);
            TOOL_PUSH(&batch->to_start, item);
        }
    }
    settle(batch, input);
}

static void fetch_and_begin(struct batch *batch)
{
    VEC(struct result *) results = {0};
    VEC_EACH(input, &batch->to_fetch)
        VEC_EACH(build, &(*input)->file.builds)
            VEC_EACH(result, &(*build)->results)
                TOOL_PUSH(&results, *result);
    fetch_results(tool_cache(), results.at, results.count);
    VEC_EACH(input, &batch->to_fetch)
        begin(batch, *input, true);
    batch->to_fetch.count = 0;
}

/* Adds one file of a part or, with `is_link`, the one program that they all make. */
static void add_input(struct batch *batch, const struct batch_part *part, size_t index,
                      bool is_link)
{
    const struct batch_options *options = batch->options;
    struct input *input = tool_alloc(sizeof *input);
    struct error error;
    const bool is_planned = is_link
                                ? plan_link(&input->file, part->paths, part->count, part->request,
                                            part->devices, &batch->headers, &error)
                                : plan_file(&input->file, part->paths[index], part->request,
                                            part->devices, &batch->headers, &error);
    input->part = (size_t)(part - options->parts.at);
    input->file.index = index;
    input->file.owner = part->owner;
    batch->runner.total++;
    if (is_planned) {
        begin(batch, input, true);
        return;
    }
    batch->has_failure[input->part] = true;
    options->finished(&input->file, &error, options->data);
    planned_file_free(&input->file);
    batch->runner.done++;
}

void batch_add(struct batch *batch, struct planned_file file)
{
    struct input *input = tool_alloc(sizeof *input);
    input->file = file;
    begin(batch, input, false);
}

static void take_back(struct task *task, void *batch)
{
    struct file_target *item = task->owner;
    struct result *result = item->result;
    const bool was_compiling = task->request.kind == STEP_COMPILE;
    result_adopt(result, task->entry.key, task->entry.outcome, task->entry.cause);
    if (was_compiling && task->reply.fault.fault != FAULT_NONE)
        die(EXIT_ENVIRONMENT, "%s", task->reply.fault.text);
    if (!was_compiling && task->trouble)
        complain("warning: %s on %s: the entry is not finished: %s",
                 planned_file_label(&item->input->file), result->target->device_name,
                 task->trouble);
    /* A child cannot record its own death. */
    const bool has_died = was_compiling && task->accident.reason != REASON_NONE;
    if (has_died) {
        task->entry.product.compile_ns = task->elapsed_ns;
        buf_free(&task->entry.product.log);
        buf_set(&task->entry.product.output, buf_span(&task->pool_step.message));
        result_failed(result, CL_SUCCESS, task->accident);
    }
    drop_task(item);
    if (has_died)
        build_store(item->build, result, NULL);
    if (result->outcome == OUTCOME_MISS)
        remote_queue_push(tool_cache(), result->entry_key);
    settle(batch, item->input);
}

static int largest_first(const void *a, const void *b)
{
    const size_t first = (*(struct file_target *const *)a)->build->plan->recipe.source.size;
    const size_t second = (*(struct file_target *const *)b)->build->plan->recipe.source.size;
    return (first < second) - (first > second);
}

/* The links come last, and only those whose files have all compiled. */
static void add_links(struct batch *batch)
{
    batch->has_linked = true;
    VEC_EACH(part, &batch->options->parts)
        if (part->request->link && !batch->has_failure[part - batch->options->parts.at])
            add_input(batch, part, 0, true);
}

/* Begins the next round once the last has ended. A program that arrives has somebody waiting. */
static bool feed(void *data)
{
    struct batch *batch = data;
    const struct batch_options *options = batch->options;
    const bool expects_more = options->listen && options->listen(batch, options->data);
    if (!expects_more)
        batch->runner.pool.listener = NULL;
    while (batch->runner.running == 0 || options->listen) {
        if (batch->to_fetch.count) {
            fetch_and_begin(batch);
        } else if (batch->to_start.count) {
            /* Several children end together if the largest sources go first. */
            if (batch->runner.pool.size > 1)
                qsort(batch->to_start.at, batch->to_start.count, sizeof(struct file_target *),
                      largest_first);
            VEC_EACH(item, &batch->to_start)
                runner_start(&batch->runner, &(*item)->task);
            batch->to_start.count = 0;
        } else if (batch->deferred.count) {
            VEC_EACH(input, &batch->deferred)
                begin(batch, *input, false);
            batch->deferred.count = 0;
        } else if (!batch->has_linked) {
            add_links(batch);
        } else {
            break;
        }
    }
    return expects_more;
}

void batch_run(const struct batch_options *options)
{
    struct batch batch = {options,
                          {.pool = {.size = options->jobs,
                                    .timeout_ns = options->timeout_ns,
                                    .listener = options->listener}},
                          .has_failure = tool_alloc((options->parts.count + 1) * sizeof(bool))};
    size_t most = 0;
    VEC_EACH(part, &options->parts)
        most = part->count > most ? part->count : most;
    /* The variants of a file stay together. */
    for (size_t i = 0; i < most; i++)
        VEC_EACH(part, &options->parts)
            if (i < part->count)
                add_input(&batch, part, i, false);
    runner_run(&batch.runner, &(struct task_source){feed, .take_back = take_back}, &batch);
    push_queue_run();
    header_table_free(&batch.headers);
}
