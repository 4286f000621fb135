#include "build/queue.h"

#include <unistd.h>

#include "base/record.h"
#include "build/describe.h"
#include "build/link.h"
#include "build/remote.h"
#include "build/worker.h"
#include "driver/identity.h"
#include "driver/pocl_cache.h"
#include "driver/variants.h"
#include "store/jobs.h"

/* One call's worth. */
struct asker {
    const struct build *build;
    const struct result *result;
    const char *dir;
    const char *tool; /* NULL: none is to be started */
    const char *job_path;
    struct arena arena;
};

static enum finish_mode mode_of(const struct build *build)
{
    return (enum finish_mode)build->cache->settings.value[SETTING_FINISH].number;
}

static const struct vendor *vendor_of(const struct build *build)
{
    return build->results.at[0]->target->vendor;
}

static bool may_queue(const struct build *build)
{
    return build->recipe.door != DOOR_TOOL && build_makes_executable(build) &&
           build->cache->no_writing.reason == REASON_NONE &&
           build->uncached.reason == REASON_NONE && !build->cache->cache_only;
}

static void begin(struct asker *asker, const struct build *build, const struct result *result)
{
    *asker = (struct asker){build, result, build->cache->dir, NULL, NULL, {0}};
    asker->job_path = store_path(&asker->arena, asker->dir, result->key, ITEM_JOB);
    if (mode_of(build) != FINISH_MANUAL)
        asker->tool = spawn_find_tool(&asker->arena, build->cache);
}

/* Adds this process as the owner, and `launch` unless it is NULL. False for a job that is held. */
static bool add_notes(struct asker *asker, const char *launch)
{
    struct buf notes = {0};
    struct buf lines = {0};
    jobs_read_notes(asker->dir, asker->result->key, &notes);
    const char *owner = arena_printf(&asker->arena, NOTE_OWNER "%ld", (long)getpid());
    const bool held = jobs_notes_hold(buf_span(&notes), NOTE_HELD);
    if (asker->tool && !held && !jobs_notes_hold(buf_span(&notes), owner))
        buf_printf(&lines, "%s\n", owner);
    if (launch && !jobs_notes_hold(buf_span(&notes), launch))
        buf_printf(&lines, "%s\n", launch);
    if (lines.size && !lines.failed && !asker->arena.failed)
        jobs_add_notes(asker->dir, asker->result->key, buf_span(&lines));
    buf_free(&notes);
    buf_free(&lines);
    return !held;
}

static bool store_job(struct asker *asker, struct entry_content *content, enum publish how)
{
    const struct build *build = asker->build;
    const struct target *target = asker->result->target;
    struct buf job = {0};
    record_add_text(&job, "driver", identity_driver_path(&asker->arena, target->platform));
    record_add_number(&job, "has-options", build->recipe.options != NULL);
    record_add_number(&job, "replace", asker->result->replace);
    spawn_write_variables(&job, build->cache, target->vendor->worker_variables);
    content->section[SECTION_JOB] = buf_span(&job);
    const bool stored = !job.failed && !asker->arena.failed &&
                        cache_put(build->cache, content, ITEM_JOB, how, NULL);
    buf_free(&job);
    return stored;
}

static bool has_job_for_miss(const struct asker *asker)
{
    struct entry entry;
    struct buf record = {0};
    struct meta meta;
    const bool found =
        store_open(&entry, asker->job_path, asker->result->key, &record, &meta, NULL) &&
        reason_named(meta.reason) != REASON_UPGRADE;
    entry_close(&entry);
    buf_free(&record);
    return found;
}

bool queue_is_open(const struct build *build)
{
    /* A job holds the source, for as long as it waits. */
    return may_queue(build) && vendor_of(build)->slow_binary && mode_of(build) != FINISH_INLINE &&
           settings_on(&build->cache->settings, SETTING_KEEP_SOURCE);
}

static bool store_miss(struct asker *asker)
{
    struct buf extras = {0};
    struct entry_content content = describe_entry(asker->build, asker->result, &asker->arena);
    buf_add(&extras, content.section[SECTION_RECIPE]);
    const bool whole = link_write_inputs(&extras, asker->build, asker->result) && !extras.failed;
    content.section[SECTION_RECIPE] = buf_span(&extras);
    const bool stored = whole && store_job(asker, &content, PUBLISH_REPLACE);
    buf_free(&extras);
    return stored;
}

static bool hand_over(struct asker *asker, struct result *result)
{
    const struct build *build = asker->build;
    struct error error;
    if (jobs_were_dropped(asker->dir, result->key, &error)) {
        if (result->cause.reason == REASON_ABSENT)
            because(&result->cause, REASON_JOB_DROPPED,
                    "the application took the binary, since a worker could not: %.900s",
                    error.text);
        return false;
    }
    if (mode_of(build) == FINISH_BACKGROUND && !asker->tool)
        return false;

    add_notes(asker, NULL);
    /* The first job stays: its log and time are those of a cold build. */
    const bool waiting = has_job_for_miss(asker);
    if (!waiting && !store_miss(asker))
        return false;
    if (asker->tool && !worker_wake(asker->tool, build->cache, vendor_of(build)))
        return false;
    if (waiting && !reason_blames_remote(result->cause.reason))
        because(&result->cause, REASON_PENDING,
                "its entry is waiting for a worker (see 'clcc warm')");
    return true;
}

bool queue_miss(struct build *build, struct result *result)
{
    struct asker asker;
    begin(&asker, build, result);
    const bool queued = hand_over(&asker, result);
    if (!queued && mode_of(build) == FINISH_BACKGROUND) {
        store_remove(asker.job_path, NULL);
        store_remove(store_path(&asker.arena, asker.dir, result->key, ITEM_NOTES), NULL);
    }
    arena_free(&asker.arena);
    return queued;
}

void queue_push(const struct build *build, const struct result *result)
{
    /* The tool pushes before it ends. */
    if (!remote_mark(build->cache, result->key) || build->cache->own_tool)
        return;
    struct asker asker;
    begin(&asker, build, result);
    if (asker.tool)
        worker_wake(asker.tool, build->cache, vendor_of(build));
    arena_free(&asker.arena);
}

static bool store_upgrade(struct asker *asker)
{
    const struct build *build = asker->build;
    struct meta meta = describe_meta(build, asker->result, &asker->arena);
    struct buf record = {0};
    struct buf extras = {0};
    meta.reason = reason_name(REASON_UPGRADE);
    meta.detail = "the entry is not finished";
    meta_encode(&meta, &record);
    struct entry_content content = {asker->result->key, {[SECTION_META] = buf_span(&record)}};
    /* For variants that the driver's cache turns out not to have. */
    if (vendor_of(build)->finishing == FINISHING_VARIANTS &&
        settings_on(&build->cache->settings, SETTING_KEEP_SOURCE)) {
        recipe_write_extras(&extras, &build->recipe);
        content.section[SECTION_SOURCE] = build->recipe.source;
        content.section[SECTION_RECIPE] = buf_span(&extras);
    }
    const bool stored =
        !record.failed && !extras.failed && store_job(asker, &content, PUBLISH_IF_ABSENT);
    buf_free(&record);
    buf_free(&extras);
    return stored;
}

static void ask_for_upgrade(const struct build *build, const struct result *result,
                            const char *launch)
{
    struct asker asker;
    struct cause unused;
    begin(&asker, build, result);
    const bool in_line = mode_of(build) == FINISH_INLINE;
    if ((asker.tool || !in_line) && !result->in_memory &&
        !jobs_were_dropped(asker.dir, result->key, NULL) &&
        cache_can_store(build->cache, &unused) && add_notes(&asker, launch) &&
        (access(asker.job_path, F_OK) == 0 || store_upgrade(&asker))) {
        if (in_line)
            worker_run(asker.tool, build->cache, vendor_of(build), result->key);
        else if (asker.tool)
            worker_wake(asker.tool, build->cache, vendor_of(build));
        queue_push(build, result);
    }
    arena_free(&asker.arena);
}

/* The library sees no launches, but earlier runs have left their code in the driver's cache. */
static bool driver_has_more(const struct result *result)
{
    struct arena arena = {0};
    struct buf extras = {0};
    const char *folder = pocl_cache_folder(&arena, buf_span(&result->binary));
    struct cursor cursor = {.rest = buf_span(&result->kernels)};
    for (struct span kernel;
         folder && extras.size == 0 && record_next_named(&cursor, "kernel", &kernel);)
        if (!variants_are_full(kernel))
            pocl_cache_extras(folder, kernel, &extras);
    const bool more = extras.size > 0;
    buf_free(&extras);
    arena_free(&arena);
    return more;
}

void queue_unfinished(const struct build *build, const struct result *result)
{
    const bool hit = result->outcome == OUTCOME_HIT;
    if (!may_queue(build) || result->outcome > OUTCOME_MISS ||
        (hit && mode_of(build) == FINISH_INLINE))
        return;
    if (build_is_unfinished(build, result) ||
        (hit && build->recipe.door == DOOR_LIBRARY && queue_wants_launches(build) &&
         driver_has_more(result)))
        ask_for_upgrade(build, result, NULL);
}

bool queue_wants_launches(const struct build *build)
{
    return may_queue(build) && vendor_of(build)->finishing == FINISHING_VARIANTS &&
           mode_of(build) != FINISH_INLINE;
}

void queue_launch(const struct build *build, const struct result *result, const char *kernel,
                  const char *shape)
{
    struct buf note = {0};
    buf_printf(&note, NOTE_LAUNCH "%s %s", kernel, shape);
    if (!note.failed)
        ask_for_upgrade(build, result, buf_text(&note));
    buf_free(&note);
}
