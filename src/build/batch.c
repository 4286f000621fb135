#include "build/batch.h"

#include <stdlib.h>

#include "backend/pipeline.h"
#include "backend/registry.h"
#include "backend/wanted_variants.h"
#include "base/words.h"
#include "cli/progress.h"
#include "cli/tool_cache.h"
#include "flow/build.h"
#include "remote/push_queue.h"
#include "remote/state.h"
#include "serve/account.h"

struct input {
    struct planned_file file;
    size_t pending; /* results still to come */
};

typedef VEC(struct input *) input_list;

/* One file on one target. */
struct file_target {
    struct input *input;
    struct build *build;
    struct result *result;
    struct pipeline pipeline;
};

struct batch {
    const struct batch_options *options;
    struct pool pool;
    struct header_table headers;
    input_list to_fetch; /* they have missed here, and the remote is asked for all at once */
    struct map started;  /* the keys that have gone to a child */
    input_list deferred; /* they have one of those keys, so they will probably hit later */
    VEC(struct file_target *) to_start;
    size_t done;
    bool *has_failure; /* for each request */
};

static const struct device *device_of(const struct batch *batch, const struct result *result)
{
    const struct device *const *device = batch->options->devices->at;
    while (result->device ? (*device)->id != result->device
                          : (*device)->stands_for != result->target)
        device++;
    return *device;
}

static void settle(struct batch *batch, struct input *input)
{
    if (--input->pending > 0)
        return;
    tool_erase_progress();
    VEC_EACH(build, &input->file.builds) {
        account_build(*build);
        VEC_EACH(result, &(*build)->results)
            batch->has_failure[input->file.request->variant_index] |=
                (*result)->outcome == OUTCOME_FAILED || build_is_hopeless(*build);
    }
    batch->options->finished(&input->file, NULL, batch->options->data);
    planned_file_free(&input->file);
    batch->done++;
}

bool build_is_hopeless(const struct build *build)
{
    return build->uncached.reason == REASON_LIMIT || build->plan->scan.endless;
}

/* Readies the pipeline for an entry that was found. It returns false if there is nothing to do. */
static bool plan_upgrade(const struct batch_options *options, struct file_target *item)
{
    struct result *result = item->result;
    struct pipeline *pipeline = &item->pipeline;
    struct entry_state *entry = &pipeline->entry;
    struct cause cause;
    entry->replace = true;
    if (options->force) {
        entry->product.compile_ns = 0;
        entry->cause = cause_of(REASON_FORCED, "--force was given");
        wanted_add_present(&entry->wanted, buf_span(&entry->product.kernels));
        pipeline->request.recompiles = pipeline->compile = true;
        return true;
    }
    entry->cause = cause_of(REASON_UPGRADE, "the entry %s",
                            entry->unfinished ? "was not finished" : "lacked a local size");
    if (!pipeline_has_work(pipeline))
        return false;
    if (cache_can_store(item->build->cache, &cause))
        return true;
    /* In a cache that cannot be written, the hit stands unless the user asked for what it lacks. */
    if (pipeline->backend->specialize &&
        !words_cover(buf_span(&entry->product.local_sizes), span_of(options->local_sizes)))
        result_uncached(result, cause);
    return false;
}

/* After the look-up. The pipeline has the result's product until drop_pipeline gives it back. */
static bool plan_pipeline(const struct batch *batch, struct file_target *item)
{
    const struct build *build = item->build;
    struct result *result = item->result;
    const bool found = result->outcome == OUTCOME_HIT;
    const bool unfinished = build_is_unfinished(build, result);
    product_free_code(&result->product);
    item->pipeline = (struct pipeline){
        .backend = backend_for(build->plan->is_executable ? build->plan->vendor->name : ""),
        .request = {.device = device_of(batch, result)->label,
                    .target = tool_printf("%s", digest_hex(result->target->digest).text),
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

static void drop_pipeline(struct file_target *item)
{
    item->result->product = item->pipeline.entry.product;
    item->pipeline.entry.product = (struct product){0};
    pipeline_free(&item->pipeline);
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
            else if (!waiting && may_defer &&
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
            if (!plan_pipeline(batch, item)) {
                drop_pipeline(item);
                continue;
            }
            input->pending++;
            need_memory(map_put(&batch->started, &tool.arena, digest_span(&(*result)->key), item));
            recipe_write(&item->pipeline.request.recipe, &(*build)->plan->recipe);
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

/* Adds one file or, with `is_link`, the one program that all the paths make. */
static void add_input(struct batch *batch, const struct request *request, char *const *paths,
                      size_t count, bool is_link)
{
    const struct batch_options *options = batch->options;
    struct input *input = tool_alloc(sizeof *input);
    struct error error;
    if (is_link ? !plan_link(&input->file, paths, count, request, options->devices, &batch->headers,
                             &error)
                : !plan_file(&input->file, paths[0], request, options->devices, &batch->headers,
                             &error)) {
        batch->has_failure[request->variant_index] = true;
        options->finished(&input->file, &error, options->data);
        planned_file_free(&input->file);
        batch->done++;
        return;
    }
    begin(batch, input, true);
}

static void end(struct batch *batch, struct file_target *item)
{
    struct result *result = item->result;
    struct pipeline *pipeline = &item->pipeline;
    const bool was_compiling = pipeline->request.kind == STEP_COMPILE;
    result_adopt(result, pipeline->entry.key, pipeline->entry.outcome, pipeline->entry.cause);
    if (was_compiling && pipeline->reply.fault.fault != FAULT_NONE)
        die(EXIT_ENVIRONMENT, "%s", pipeline->reply.fault.text);
    if (!was_compiling && pipeline_failure(pipeline))
        complain("warning: %s on %s: the entry is not finished: %s",
                 planned_file_label(&item->input->file), result->target->device_name,
                 pipeline_failure(pipeline));
    /* A child cannot record its own death. */
    const bool has_died = was_compiling && pipeline->accident.reason != REASON_NONE;
    if (has_died) {
        pipeline->entry.product.compile_ns = pipeline->elapsed_ns;
        buf_free(&pipeline->entry.product.log);
        buf_set(&pipeline->entry.product.output, buf_span(&pipeline->pool_step.message));
        result_failed(result, CL_SUCCESS, pipeline->accident);
    }
    drop_pipeline(item);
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

static void drain(struct batch *batch, size_t total)
{
    fetch_and_begin(batch);
    /* Several children end together if the largest sources go first. */
    if (batch->pool.size > 1 && batch->to_start.count)
        qsort(batch->to_start.at, batch->to_start.count, sizeof(struct file_target *),
              largest_first);
    VEC_EACH(item, &batch->to_start)
        pipeline_start(&batch->pool, &(*item)->pipeline);
    batch->to_start.count = 0;
    for (;;) {
        const struct pool_step *running = pool_dispatch(&batch->pool);
        if (running) {
            const struct file_target *item = ((const struct pipeline *)running->owner)->owner;
            progress_show(batch->done, total, item->input->file.path);
        }
        struct pool_step *step = pool_wait(&batch->pool);
        if (!step)
            return;
        const struct pipeline *pipeline = pipeline_continue(&batch->pool, step);
        if (pipeline)
            end(batch, pipeline->owner);
    }
}

static void drain_with_deferred(struct batch *batch, size_t total)
{
    drain(batch, total);
    VEC_EACH(input, &batch->deferred)
        begin(batch, *input, false);
    batch->deferred.count = 0;
    drain(batch, total);
}

void batch_run(const struct batch_options *options, char *const *paths, size_t count)
{
    struct batch batch = {.options = options,
                          .pool = {.size = options->jobs, .timeout_ns = options->timeout_ns}};
    size_t total = count * options->requests.count;
    batch.has_failure = tool_alloc(options->requests.count * sizeof *batch.has_failure);
    for (size_t i = 0; i < count; i++)
        VEC_EACH(request, &options->requests)
            add_input(&batch, request, &paths[i], 1, false);
    drain_with_deferred(&batch, total);
    VEC_EACH(request, &options->requests) {
        if (!request->link || batch.has_failure[request->variant_index])
            continue;
        add_input(&batch, request, paths, count, true);
        total++;
    }
    drain_with_deferred(&batch, total);
    push_queue_run();
    header_table_free(&batch.headers);
}
