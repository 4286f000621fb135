#include "backend/driver.h"

#include <stdio.h>

#include "backend/backend.h"
#include "base/record.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "flow/link.h"
#include "pack/offers.h"
#include "pool/channel.h"
#include "remote/state.h"
#include "target/device_macros.h"

/* ---- Recorded paths ---- */

const char *recorded_way_to_root(struct arena *arena, const char *directory)
{
    const char *way = "../" RECORDED_ROOT;
    for (; *directory; directory++)
        if (*directory == '/')
            way = arena_printf(arena, "../%s", way);
    return way;
}

/* Returns what follows the root in a directory, or NULL if that is no copy. */
static const char *original_of(const char *directory)
{
    const char *mark = strstr(directory, "/" RECORDED_ROOT);
    return mark ? mark + strlen("/" RECORDED_ROOT) : NULL;
}

/* Takes the copies' paths out of a result. A build that was made anywhere else stays as it is. */
static void recorded_paths_restore(const struct plan *plan, struct result *result)
{
    const char *original = original_of(plan->directory);
    if (!original)
        return;
    buf_replace(&result->product.log, recorded_way_to_root(&tool.arena, original), "");
    buf_replace(&result->product.log,
                arena_copy(&tool.arena, span_between(plan->directory, original)), "");
    if (result->outcome == OUTCOME_MISS && span_find(result->key_fields, RECORDED_ROOT))
        result_uncached(result, cause_of(REASON_UNREADABLE_INCLUDE,
                                         "on this driver, the place of its headers is part of its "
                                         "key, so the stored copies will not do"));
}

static void shorten_field(struct buf *record, const char *name, const char *way)
{
    struct buf value = {0};
    buf_set(&value, record_get(buf_span(record), name));
    buf_replace(&value, way, "");
    need_memory(!value.failed);
    if (value.size)
        record_set(record, name, buf_span(&value));
    buf_free(&value);
}

/* Does the same for the entry that is made of the result. */
static void recorded_paths_edit(struct entry_content *content, struct arena *arena)
{
    const char *original = original_of(record_text(content->section[SECTION_META], "directory"));
    if (!original)
        return;
    const char *way = recorded_way_to_root(arena, original);
    struct buf record = {0};
    struct buf include = {0};
    buf_set(&record, content->section[SECTION_META]);
    record_set(&record, "directory", span_of(*original ? original : "/"));
    shorten_field(&record, "name", way);
    shorten_field(&record, "options", way);
    shorten_field(&record, "inputs", way);
    content->section[SECTION_META] = tool_keep(&record);

    struct cursor cursor = {.rest = content->section[SECTION_INCLUDES]};
    for (struct span each; record_next_named(&cursor, "include", &each);) {
        buf_set(&include, each);
        shorten_field(&include, "path", way);
        record_add_buf(&record, "include", &include);
    }
    buf_free(&include);
    content->section[SECTION_INCLUDES] = tool_keep(&record);
}

/* ---- The build ---- */

struct macro_question {
    const struct step *step;
    const struct build *build;
};

static const char *macro_value(const void *data, struct span name)
{
    const struct step *step = ((const struct macro_question *)data)->step;
    const struct build *build = ((const struct macro_question *)data)->build;
    return step->family->macro
               ? step->family->macro(build, name)
               : device_macro(&tool.arena, step->device->id, device_target(step->device), name);
}

/* An entry for an architecture must say which devices it serves. */
static void fit_to_architecture(struct step *step, struct build *build)
{
    struct result *result = build->results.at[0];
    struct mentions mentions = {0};
    struct error why;
    if (!step->family || step->family->is_profile || result->outcome != OUTCOME_MISS)
        return;
    for (size_t i = 0; i < build->input_count && build->inputs[i].unit; i++) {
        const struct result *unit = build->inputs[i].unit->results.at[0];
        if (unit->outcome == OUTCOME_UNCACHED) {
            result_uncached(result,
                            cause_of(unit->cause.reason, "in an input, %.1000s", unit->cause.text));
            return;
        }
    }
    if (!build->plan->is_module)
        mentions_add_scan(&mentions, &build->plan->scan, result->key_fields);
    if (!mentions_are_complete(
            &mentions, offer_compilers(result->target->aim, result->target->vendor), &why) ||
        !assumptions_write(&result->product.assumes, &mentions, macro_value,
                           &(struct macro_question){step, build}, &why) ||
        (step->family->adapt && build->plan->is_executable &&
         !step->family->adapt(build, step_context(step), &why)))
        result_uncached(result, cause_of(REASON_NOT_PORTABLE, "%s", why.text));
    mentions_free(&mentions);
}

bool driver_plan(struct step *step)
{
    const struct step_request *request = &step->request;
    struct build *build = &step->build;
    struct error *fault = &step->reply.fault;
    struct build_request plan = {tool_cache(),
                                 recipe_read(buf_span(&request->recipe), &step->arena),
                                 .target = device_target(step->device), .device = step->device->id,
                                 .time_ns = request->time_ns};
    link_read_inputs(buf_span(&request->inputs), plan.target->digest, &step->arena, &plan);
    need_memory(!step->arena.failed);
    const cl_int status = build_plan(build, &plan);
    if (status != CL_SUCCESS)
        return fail(fault, FAULT_SYSTEM, "device %s cannot be examined: %s", step->device->label,
                    opencl_error_name(status));
    const bool has_key = digest_equal(build->results.at[0]->key, step->entry.key);
    if (!request->same_key)
        return true;
    if (build->uncached.reason != REASON_NONE)
        return fail(fault, FAULT_INVALID, "%s", build->uncached.text);
    return has_key || fail(fault, FAULT_INVALID, "a header has changed or gone since the build");
}

static bool find_or_wait(struct build *build, struct compile_lock *lock)
{
    struct result *result = build->results.at[0];
    return build_find(build, FIND_REMOTE) ||
           (lock && build_may_wait(build, result) && build_wait(build, result, lock));
}

bool driver_find(struct step *step)
{
    const struct step_request *request = &step->request;
    const struct entry_state *entry = &step->entry;
    build_recall_search(&step->build,
                        entry->outcome == OUTCOME_MISS ? entry->cause : (struct cause){0},
                        entry->replace, request->asked_remote);
    /* Nobody waits for the worker, which may be slowed down on purpose. */
    return !request->recompiles && find_or_wait(&step->build, *request->job ? NULL : &step->lock);
}

/* An application's entry is to be the same whichever process makes it. */
static struct compilation compilation_of(struct step *step, const struct build *build)
{
    return (struct compilation){step_context(step), build->plan->devices,
                                .describes_fully =
                                    build != &step->build || build->plan->recipe.door == DOOR_TOOL};
}

struct compilation driver_compilation(struct step *step)
{
    return compilation_of(step, &step->build);
}

static unit_maker make_unit;

static cl_program compile(struct step *step, struct build *build, cl_int *status)
{
    const struct compilation compilation = compilation_of(step, build);
    link_make_units(build, make_unit, step);
    if (!step->family || !step->family->compiler)
        return build_compile(build, &compilation, status);
    *status = build_compile_offline(build, step->family->compiler);
    return NULL;
}

static cl_program make_unit(struct build *unit, void *step, cl_int *status)
{
    struct result *result = unit->results.at[0];
    struct compile_lock lock = {0};
    cl_program program = NULL;
    *status = CL_SUCCESS;
    if (!find_or_wait(unit, &lock)) {
        const struct compilation compilation = compilation_of(step, unit);
        program = compile(step, unit, status);
        if (program)
            build_take(unit, &compilation, program);
        fit_to_architecture(step, unit);
        build_store(unit, result, NULL);
    }
    compile_lock_release(&lock);
    if (result->outcome == OUTCOME_MISS)
        remote_queue_push(unit->cache, result->key);
    return program;
}

cl_program driver_build(struct step *step)
{
    struct buf greetings = {0};
    cl_int status = CL_SUCCESS;
    step_context(step);
    channel_take_output(FILE_STDERR, &greetings);
    buf_free(&greetings);
    return compile(step, &step->build, &status);
}

void driver_take(struct step *step, cl_program program)
{
    const struct compilation compilation = driver_compilation(step);
    if (program && step_is_wanted(step))
        build_take(&step->build, &compilation, program);
    program_release(program);
}

void driver_store(struct step *step)
{
    struct build *build = &step->build;
    struct result *result = build->results.at[0];
    struct product *product = &result->product;
    const struct product *first = &step->entry.product;
    if (step->reply.fault.fault != FAULT_NONE)
        return;
    fflush(stdout);
    channel_take_output(FILE_STDERR, &product->output);
    recorded_paths_restore(build->plan, result);
    fit_to_architecture(step, build);

    /* Only the first build of a source is cold. The worker may find it in the driver's cache, so
     * the application's time and log are the ones to keep. */
    if (result->outcome == OUTCOME_MISS && first->compile_ns &&
        digest_equal(result->key, step->entry.key)) {
        product->finish_ns += product->compile_ns;
        product->compile_ns = first->compile_ns;
        buf_set(&product->log, buf_span(&first->log));
    }
    if (step_is_wanted(step))
        build_store(build, result, recorded_paths_edit);
}

bool driver_end(struct step *step)
{
    struct result *result = step->build.results.at[0];
    struct entry_state *entry = &step->entry;
    compile_lock_release(&step->lock);
    entry->key = result->key;
    entry->outcome = result->outcome;
    entry->cause = result->cause;
    entry->replace = result->search.replace;
    entry->unfinished = build_is_unfinished(&step->build, result);
    product_free(&entry->product);
    entry->product = result->product;
    result->product = (struct product){0};
    product_free_code(&entry->product);
    return step->reply.fault.fault == FAULT_NONE;
}

bool driver_compile(struct step *step)
{
    if (!driver_plan(step))
        return false;
    if (!driver_find(step)) {
        driver_take(step, driver_build(step));
        driver_store(step);
    }
    return driver_end(step);
}

const struct backend backend_driver = {.vendor = "", .compile = driver_compile};
