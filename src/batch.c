#include "batch.h"

#include "base/record.h"
#include "driver/local_size.h"
#include "progress.h"
#include "scratch.h"
#include "worker/message.h"
#include "worker/pool.h"

struct input {
    struct planned_file file;
    size_t pending; /* results still to come */
};

/* One file on one target. */
struct task {
    struct input *input;
    struct build *build;
    struct result *result;
    const char *local_sizes; /* to finish the binary for; "" for a plain build */
    unsigned pass;
    struct job job;
};

struct batch {
    const struct batch_options *options;
    struct pool pool;
    struct header_table headers;
    struct map started;          /* the keys that have gone to a worker */
    VEC(struct task *) deferred; /* same key as one of those: probably a hit, afterwards */
    size_t done;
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
    VEC_EACH(build, &input->file.builds)
        build_account(*build);
    batch->options->finished(&input->file, NULL, batch->options->data);
    planned_file_free(&input->file);
    batch->done++;
}

static bool is_last_pass(const struct task *task)
{
    return !*task->local_sizes || task->pass + 1 == task->result->target->vendor->variants->passes;
}

static void submit(struct batch *batch, struct task *task)
{
    const struct recipe *recipe = &task->build->recipe;
    struct buf *message = &task->job.message;
    buf_resize(message, 0);
    record_add_text(message, "file", recipe->file);
    record_add_text(message, "options", recipe->options);
    record_add_text(message, "device", device_label(batch, task->result->device));
    record_add_text(message, "target", digest_hex(task->result->target->digest).text);
    record_add_number(message, "time-ns", task->build->time_ns);
    record_add_number(message, "last-pass", is_last_pass(task));
    message_write_result(message, task->result);
    record_add(message, "source", recipe->source);
    need_memory(!message->failed);

    struct buf environment = {0};
    if (*task->local_sizes)
        task->result->target->vendor->variants->environment(task->pass, task->local_sizes,
                                                            scratch_folder, &environment);
    task->job.environment = tool_keep(&environment);
    task->job.owner = task;
    pool_submit(&batch->pool, &task->job);
}

/* Whether the look-up's result will do. If not, prepares it and `local_sizes` for a compile. */
static bool is_satisfied(const struct batch_options *options, const struct build *build,
                         struct result *result, struct buf *local_sizes)
{
    const bool found = build_look_up(build, result);
    const struct span wanted =
        span_of(result->target->vendor->variants && result->outcome != OUTCOME_UNCACHED
                    ? options->local_sizes
                    : "");
    const bool finished = found && (local_sizes_cover(buf_span(&result->local_sizes), wanted) ||
                                    result->kernels.size == 0);
    buf_free(&result->binary);
    if (finished && !options->force)
        return true;

    if (found) {
        result->outcome = OUTCOME_MISS;
        result->replace = true;
        local_sizes_add(local_sizes, buf_span(&result->local_sizes));
        because(&result->cause, REASON_UPGRADE, "the entry lacked a local size");
    }
    if (found && options->force) {
        result->compile_ns = 0;
        because(&result->cause, REASON_FORCED, "--force was given");
    }
    local_sizes_add(local_sizes, wanted);
    return false;
}

static void begin(struct batch *batch, struct input *input, struct build *build,
                  struct result *result, bool may_defer)
{
    struct buf local_sizes = {0};
    if (is_satisfied(batch->options, build, result, &local_sizes)) {
        settle(batch, input);
        return;
    }

    struct task *task = tool_alloc(sizeof *task);
    *task = (struct task){input, build, result, .local_sizes = tool_keep(&local_sizes).data};
    if (may_defer && map_get(&batch->started, digest_span(&result->key))) {
        TOOL_PUSH(&batch->deferred, task);
        return;
    }
    need_memory(map_put(&batch->started, &tool.arena, digest_span(&result->key), task));
    submit(batch, task);
}

static void add_file(struct batch *batch, const char *path)
{
    const struct batch_options *options = batch->options;
    struct input *input = tool_alloc(sizeof *input);
    struct error error;
    if (!plan_file(&input->file, path, options->request, options->devices, &batch->headers,
                   &error)) {
        options->finished(&input->file, &error, options->data);
        planned_file_free(&input->file);
        batch->done++;
        return;
    }
    input->pending = 1;
    VEC_EACH(build, &input->file.builds) {
        VEC_EACH(result, &(*build)->results) {
            input->pending++;
            begin(batch, input, *build, *result, true);
        }
    }
    settle(batch, input);
}

static void take_reply(struct batch *batch, struct task *task)
{
    struct result *result = task->result;
    struct job *job = &task->job;
    if (job->accident.reason == REASON_NONE) {
        message_read_result(buf_span(&job->message), result);
    } else {
        /* The worker cannot record its own death. */
        result->outcome = OUTCOME_FAILED;
        result->cause = job->accident;
        result->compile_ns = job->elapsed_ns;
        buf_free(&result->log);
        buf_set(&result->output, buf_span(&job->message));
        build_keep(task->build, result);
    }

    if (result->outcome == OUTCOME_MISS && !is_last_pass(task)) {
        task->pass++;
        submit(batch, task);
        return;
    }
    buf_free(&job->message);
    settle(batch, task->input);
}

static void drain(struct batch *batch, size_t total)
{
    for (;;) {
        const struct job *running = pool_dispatch(&batch->pool);
        if (running)
            progress_show(batch->done, total,
                          ((const struct task *)running->owner)->input->file.path);
        const struct job *job = pool_wait(&batch->pool);
        if (!job)
            return;
        take_reply(batch, job->owner);
    }
}

void batch_run(const struct batch_options *options, char *const *paths, size_t count)
{
    struct batch batch = {.options = options,
                          .pool = {.size = options->jobs, .timeout_ns = options->timeout_ns}};
    for (size_t i = 0; i < count; i++)
        add_file(&batch, paths[i]);
    drain(&batch, count);
    VEC_EACH(task, &batch.deferred) {
        (*task)->result->next_place = 0;
        begin(&batch, (*task)->input, (*task)->build, (*task)->result, false);
    }
    drain(&batch, count);
    header_table_free(&batch.headers);
}
