#include "worker/job.h"

#include "backend/registry.h"
#include "backend/wanted_variants.h"
#include "base/record.h"
#include "cli/environment.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "vendor/registry.h"

static const char *path_of(struct digest key, enum item_kind kind)
{
    return store_path(&tool.arena, tool_cache_dir(), key, kind);
}

bool job_glance(struct digest key, const char *run, struct job_state *state)
{
    struct arena arena = {0};
    struct buf notes = {0};
    struct file_status job;
    struct file_status noted;
    const char *dir = tool_cache_dir();
    const bool found = file_link_status(store_path(&arena, dir, key, ITEM_JOB), &job);
    if (found) {
        *state = (struct job_state){.queued_ns = job.stamp.modified_ns,
                                    .noted_ns = job.stamp.modified_ns};
        if (file_link_status(store_path(&arena, dir, key, ITEM_NOTES), &noted))
            state->noted_ns = noted.stamp.modified_ns;
        jobs_read_notes(dir, key, &notes);
        state->held = jobs_notes_hold(buf_span(&notes), NOTE_HELD);
        state->is_of_run =
            run && jobs_notes_hold(buf_span(&notes), arena_printf(&arena, NOTE_RUN "%s", run));
    }
    struct span rest = buf_span(&notes);
    for (uint64_t owner = 0; jobs_next_owner(&rest, &owner);) {
        state->has_owner = true;
        state->owner_lives |= process_exists(owner);
    }
    buf_free(&notes);
    arena_free(&arena);
    return found;
}

/* A child gets the application's variables, and no driver but the application's. Each kind of
 * loader reads only one of the two variables that name drivers. */
static struct span environment_of(struct job *job, struct span settings)
{
    struct buf variables = {0};
    job->lacking = environment_add_stored(&variables, settings, vendor_named(job->meta.vendor));
    environment_add(&variables, "OCL_ICD_VENDORS", record_text(settings, "driver"));
    environment_add(&variables, "OCL_ICD_FILENAMES", record_text(settings, "driver"));
    return tool_keep(&variables);
}

static void ready_task(struct job *job, struct job_manner manner)
{
    const struct meta *meta = &job->meta;
    const struct span settings = buf_span(&job->sections.at[SECTION_JOB]);
    const struct span source = buf_span(&job->sections.at[SECTION_SOURCE]);
    const struct span extras = buf_span(&job->sections.at[SECTION_RECIPE]);
    const bool can_build = source.size || record_get(extras, "input").size;
    const bool replace = record_number(settings, "replace") != 0;
    struct task *task = &job->task;
    *task = (struct task){
        .backend = backend_for(meta->vendor),
        .request = {.target = meta->target,
                    .directory = *meta->directory ? meta->directory : "/",
                    .job = job->is_queued ? job->path
                                          : tool_printf("%s/" STORE_FOLDER, tool_cache_dir()),
                    .time_ns = meta->created_ns,
                    .polite = manner.polite,
                    .same_key = true,
                    .recompiles = replace,
                    .bounded = true,
                    .has_failed = manner.has_failed,
                    .last_chance = manner.final && !can_build},
        .entry = {.key = job->key,
                  .outcome = OUTCOME_MISS,
                  .cause = cause_of(reason_named(meta->reason), "%s", meta->detail),
                  .replace = replace,
                  .unfinished = true,
                  .product.compile_ns = meta->compile_ns},
        .environment = environment_of(job, settings),
        .compile = job->kind == JOB_MISS && !manner.stored,
        .gather = true,
        .specialize = manner.final && can_build,
        .is_guest = manner.is_guest};
    buf_set(&task->entry.product.log, record_get(buf_span(&job->sections.at[SECTION_LOG]), "log"));
    wanted_add_noted(&task->entry.wanted, buf_span(&job->notes));
    buf_set(&task->request.inputs, extras);
    struct recipe recipe = {source,
                            meta->name,
                            record_number(settings, "has-options") ? meta->options : NULL,
                            door_named(meta->door),
                            .application = meta->application,
                            .stage = stage_named(meta->step),
                            .label = meta->inputs};
    recipe_read_extras(extras, &recipe);
    recipe_write(&task->request.recipe, &recipe);
}

bool job_open(struct job *job, struct digest key, struct job_manner manner, struct error *error)
{
    struct entry entry;
    job->key = key;
    job->is_queued = !manner.path;
    job->path = manner.path ? manner.path : path_of(key, ITEM_JOB);
    jobs_read_notes(tool_cache_dir(), key, &job->notes);
    const bool done = entry_open(&entry, job->path, key, error) &&
                      entry_read_all(&entry, &job->sections, error) &&
                      entry_describe(&entry, &job->sections.at[SECTION_META], &job->meta, error);
    if (done)
        job->kind = job_kind_of(&entry, buf_span(&job->sections.at[SECTION_JOB]));
    entry_close(&entry);
    if (!done)
        return false;
    ready_task(job, manner);
    return true;
}

bool job_is_moot(const struct job *job)
{
    struct span places =
        span_of(environment_get(job->task.environment, setting_variable(SETTING_PATH)));
    return !job->task.compile && places.size == 0 && !file_exists(path_of(job->key, ITEM_ENTRY));
}

void job_remove(struct digest key)
{
    store_remove(path_of(key, ITEM_JOB), NULL);
    store_remove(path_of(key, ITEM_NOTES), NULL);
}

void job_complete(struct job *job)
{
    const char *dir = tool_cache_dir();
    struct buf notes = {0};
    /* The notes belong to the queued job, if there is one besides. */
    if (!job->is_queued && file_exists(path_of(job->key, ITEM_JOB)))
        return;
    store_remove(path_of(job->key, ITEM_JOB), NULL);
    jobs_read_notes(dir, job->key, &notes);
    store_remove(path_of(job->key, ITEM_NOTES), NULL);
    const struct span late =
        span_after(buf_span(&notes), notes.size < job->notes.size ? notes.size : job->notes.size);
    if (job->is_queued && span_find(late, NOTE_LAUNCH)) {
        struct buf meta = {0};
        struct buf settings = {0};
        struct entry_content content = sections_content(&job->sections, job->key);
        buf_set(&meta, content.section[SECTION_META]);
        record_set(&meta, "reason", span_of(reason_name(REASON_UPGRADE)));
        content.section[SECTION_META] = tool_keep(&meta);
        buf_set(&settings, content.section[SECTION_JOB]);
        record_set(&settings, "kind", span_of(tool_printf("%d", JOB_FINISH)));
        content.section[SECTION_JOB] = tool_keep(&settings);
        jobs_add_notes(dir, job->key, buf_span(&notes));
        cache_put(tool_cache(), &content, ITEM_JOB, PUBLISH_IF_ABSENT, NULL);
    }
    buf_free(&notes);
}

void job_drop(struct job *job, enum drop_kind kind, const char *why)
{
    const struct entry_content content = sections_content(&job->sections, job->key);
    jobs_drop(tool_cache(), &content, kind, why);
    if (job->is_queued)
        job_remove(job->key);
}

void job_close(struct job *job)
{
    task_free(&job->task);
    sections_free(&job->sections);
    buf_free(&job->notes);
}
