#include "batch.h"

#include "base/record.h"
#include "base/words.h"
#include "build/fetch.h"
#include "build/remote.h"
#include "environment.h"
#include "finish/wishes.h"
#include "progress.h"
#include "queue/marks.h"
#include "worker/task.h"

struct input {
    struct planned_file file;
    size_t pending; /* results still to come */
};

/* One file on one target. */
struct part {
    struct input *input;
    struct build *build;
    struct result *result;
    struct task task;
};

struct batch {
    const struct batch_options *options;
    struct pool pool;
    struct header_table headers;
    VEC(struct part *) to_fetch; /* missed here: the remote is asked for all of them together */
    struct map started;          /* the keys that have gone to a worker */
    VEC(struct part *) deferred; /* same key as one of those: probably a hit, afterwards */
    size_t done;
    bool has_failure;
};

static const char *device_label(const struct batch *batch, cl_device_id id)
{
    size_t i = 0;
    while (batch->options->devices->at[i]->id != id)
        i++;
    return batch->options->devices->at[i]->label;
}

static void settle(struct batch *batch, struct input *input)
{
    if (--input->pending > 0)
        return;
    progress_hide();
    VEC_EACH(build, &input->file.builds) {
        build_account(*build);
        VEC_EACH(result, &(*build)->results)
            batch->has_failure |= (*result)->outcome == OUTCOME_FAILED || build_is_hopeless(*build);
    }
    batch->options->finished(&input->file, NULL, batch->options->data);
    planned_file_free(&input->file);
    batch->done++;
}

bool build_is_hopeless(const struct build *build)
{
    return build->uncached.reason == REASON_LIMIT || build->scan.endless;
}

/* Readies the task from what the look-up finds. False when there is nothing to do. */
static bool plan_task(const struct batch_options *options, struct part *part)
{
    struct result *result = part->result;
    struct task *task = &part->task;
    const bool found = build_look_up(part->build, result);
    if (build_is_hopeless(part->build))
        return false;
    /* What nobody asked for must not spoil a hit in a cache that cannot be written. */
    struct cause cause;
    const enum finishing finishing =
        build_makes_executable(part->build) ? result->target->vendor->finishing : FINISHING_NONE;
    *task = (struct task){.environment = environment_saved(),
                          .result = result,
                          .finishing = finishing,
                          .compile = !found || options->force,
                          .specialize = true,
                          .unfinished = build_is_unfinished(part->build, result),
                          .required_sizes = true,
                          .local_sizes = options->local_sizes,
                          .owner = part};
    buf_free(&result->binary);
    buf_free(&result->cubin);
    if (!task->compile && !task_has_work(task))
        return false;
    if (!task->compile && !cache_can_store(part->build->cache, &cause)) {
        const bool asked =
            task->finishing == FINISHING_VARIANTS &&
            !words_cover(buf_span(&result->local_sizes), span_of(options->local_sizes));
        if (asked) {
            result->outcome = OUTCOME_UNCACHED;
            result->cause = cause;
        }
        return false;
    }

    if (found) {
        result->outcome = OUTCOME_MISS;
        result->replace = true;
        because(&result->cause, REASON_UPGRADE, "the entry %s",
                task->unfinished ? "was not finished" : "lacked a local size");
    }
    if (found && options->force) {
        result->compile_ns = 0;
        wishes_add_present(&task->wishes, buf_span(&result->kernels));
        because(&result->cause, REASON_FORCED, "--force was given");
    }
    return true;
}

static void begin(struct batch *batch, struct part *part, bool may_defer)
{
    struct task *task = &part->task;
    const struct span key = digest_span(&part->result->key);
    if (!plan_task(batch->options, part)) {
        task_free(task);
        settle(batch, part->input);
        return;
    }
    if (!batch->options->force && task->compile && fetch_is_due(tool_cache(), part->result)) {
        task_free(task);
        TOOL_PUSH(&batch->to_fetch, part);
        return;
    }
    if (may_defer && map_get(&batch->started, key)) {
        task_free(task);
        TOOL_PUSH(&batch->deferred, part);
        return;
    }
    need_memory(map_put(&batch->started, &tool.arena, key, part));
    record_add_text(&task->request, "device", device_label(batch, part->result->device));
    record_add_text(&task->request, "target", digest_hex(part->result->target->digest).text);
    record_add_number(&task->request, "time-ns", part->build->time_ns);
    task_write_recipe(task, &part->build->recipe);
    task_start(&batch->pool, task);
}

static void fetch_and_begin(struct batch *batch)
{

    VEC(struct result *) results = {0};
    VEC_EACH(part, &batch->to_fetch)
        TOOL_PUSH(&results, (*part)->result);
    fetch_results(tool_cache(), results.at, results.count);
    VEC_EACH(part, &batch->to_fetch) {
        (*part)->result->was_asked_for = true;
        (*part)->result->next_place = 0;
        begin(batch, *part, true);
    }
    batch->to_fetch.count = 0;
}

/* With `is_link`, the one program of all the paths. */
static void add_input(struct batch *batch, char *const *paths, size_t count, bool is_link)
{
    const struct batch_options *options = batch->options;
    struct input *input = tool_alloc(sizeof *input);
    struct error error;
    if (is_link ? !plan_link(&input->file, paths, count, options->request, options->devices,
                             &batch->headers, &error)
                : !plan_file(&input->file, paths[0], options->request, options->devices,
                             &batch->headers, &error)) {
        batch->has_failure = true;
        options->finished(&input->file, &error, options->data);
        planned_file_free(&input->file);
        batch->done++;
        return;
    }
    input->pending = 1;
    VEC_EACH(build, &input->file.builds) {
        VEC_EACH(result, &(*build)->results) {
            input->pending++;
            struct part *part = tool_alloc(sizeof *part);
            *part = (struct part){input, *build, .result = *result};
            begin(batch, part, true);
        }
    }
    settle(batch, input);
}

static void end(struct batch *batch, struct part *part)
{
    struct result *result = part->result;
    struct task *task = &part->task;
    if (task->step == STEP_COMPILE && task->accident.reason != REASON_NONE) {
        /* The worker cannot record its own death. */
        result->outcome = OUTCOME_FAILED;
        result->cause = task->accident;
        result->compile_ns = task->elapsed_ns;
        buf_free(&result->log);
        buf_set(&result->output, buf_span(&task->order.message));
        build_keep(part->build, result);
    } else if (task->step == STEP_COMPILE && task->fault) {
        die(EXIT_ENVIRONMENT, "%s", task->fault);
    } else if (task->step != STEP_COMPILE && task_failure(task)) {
        complain("warning: %s on %s: the entry is not finished: %s", part->input->file.path,
                 result->target->device_name, task_failure(task));
    }
    if (result->outcome == OUTCOME_MISS)
        remote_mark(tool_cache(), result->key);
    task_free(task);
    settle(batch, part->input);
}

static void drain(struct batch *batch, size_t total)
{
    fetch_and_begin(batch);
    for (;;) {
        const struct order *running = pool_dispatch(&batch->pool);
        if (running) {
            const struct part *part = ((const struct task *)running->owner)->owner;
            progress_show(batch->done, total, part->input->file.path);
        }
        struct order *order = pool_wait(&batch->pool);
        if (!order)
            return;
        const struct task *task = task_continue(&batch->pool, order);
        if (task)
            end(batch, task->owner);
    }
}

void batch_run(const struct batch_options *options, char *const *paths, size_t count)
{
    struct batch batch = {.options = options,
                          .pool = {.size = options->jobs, .timeout_ns = options->timeout_ns}};
    for (size_t i = 0; i < count; i++)
        add_input(&batch, &paths[i], 1, false);
    drain(&batch, count);
    VEC_EACH(part, &batch.deferred) {
        (*part)->result->next_place = 0;
        begin(&batch, *part, false);
    }
    drain(&batch, count);
    if (options->request->link && !batch.has_failure) {
        add_input(&batch, paths, count, true);
        drain(&batch, count + 1);
    }
    marks_push();
    header_table_free(&batch.headers);
}
