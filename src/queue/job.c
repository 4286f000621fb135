#include "queue/job.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/record.h"

#include "environment.h"
#include "finish/wishes.h"
#include "tool.h"

static const char *path_of(struct digest key, enum item_kind kind)
{
    return store_path(&tool.arena, tool_cache_dir(), key, kind);
}

bool job_glance(struct digest key, struct job_state *state)
{
    struct arena arena = {0};
    struct buf notes = {0};
    struct stat job;
    struct stat noted;
    const char *dir = tool_cache_dir();
    const bool found = lstat(store_path(&arena, dir, key, ITEM_JOB), &job) == 0;
    if (found) {
        *state =
            (struct job_state){timespec_ns(job.st_mtim), timespec_ns(job.st_mtim), false, false};
        if (lstat(store_path(&arena, dir, key, ITEM_NOTES), &noted) == 0)
            state->noted_ns = timespec_ns(noted.st_mtim);
        jobs_read_notes(dir, key, &notes);
    }
    struct span rest = buf_span(&notes);
    for (struct span line; span_split(&rest, '\n', &line);) {
        uint64_t pid = 0;
        state->held |= span_is(line, NOTE_HELD);
        if (span_starts(line, NOTE_OWNER) &&
            parse_number(span_after(line, strlen(NOTE_OWNER)), &pid))
            state->owner_lives =
                pid > 0 && pid <= INT32_MAX && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
    }
    buf_free(&notes);
    arena_free(&arena);
    return found;
}

static void add_launches(struct buf *wishes, struct span notes)
{
    for (struct span line; span_split(&notes, '\n', &line);) {
        struct wish wish;
        if (!span_starts(line, NOTE_LAUNCH))
            continue;
        line = span_after(line, strlen(NOTE_LAUNCH));
        if (wishes_next(&line, &wish))
            wishes_add(wishes, wish);
    }
}

/* The application's variables, and its driver alone: each kind of loader reads one of the two. */
static struct span environment_of(struct span settings)
{
    struct buf variables = {0};
    struct cursor cursor = {.rest = settings};
    for (struct span variable; record_next_named(&cursor, "variable", &variable);)
        buf_add(&variables, (struct span){variable.data, variable.size + 1});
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
    struct result *result = &job->result;
    result->key = job->key;
    result->outcome = OUTCOME_MISS;
    result->replace = record_number(settings, "replace") != 0;
    result->compile_ns = meta->compile_ns;
    because(&result->cause, reason_named(meta->reason), "%s", meta->detail);
    buf_set(&result->log, record_get(buf_span(&job->sections.at[SECTION_LOG]), "log"));

    struct task *task = &job->task;
    task->environment = environment_of(settings);
    task->result = result;
    task->finishing = vendor_named(meta->vendor)->finishing;
    task->compile = job->is_miss && !manner.stored;
    task->gather = true;
    task->specialize = manner.final && can_build;
    task->unfinished = task->finishing != FINISHING_NONE;
    add_launches(&task->wishes, buf_span(&job->notes));

    struct buf *request = &task->request;
    record_add_text(request, "job", path_of(job->key, ITEM_JOB));
    record_add_text(request, "target", meta->target);
    record_add_text(request, "directory", *meta->directory ? meta->directory : "/");
    record_add_number(request, "time-ns", meta->created_ns);
    record_add_number(request, "same-key", 1);
    record_add_number(request, "look-first", !result->replace);
    record_add_number(request, "bounded", 1);
    record_add_number(request, "last-chance", manner.final && !can_build);
    record_add_number(request, "polite", manner.polite);
    record_add(request, "inputs", extras);
    struct recipe recipe = {source,
                            meta->name,
                            record_number(settings, "has-options") ? meta->options : NULL,
                            door_named(meta->door),
                            .application = meta->application,
                            .stage = stage_named(meta->step),
                            .label = meta->inputs};
    recipe_read_extras(extras, &recipe);
    task_write_recipe(task, &recipe);
}

bool job_open(struct job *job, struct digest key, struct job_manner manner, struct error *error)
{
    struct entry entry;
    job->key = key;
    jobs_read_notes(tool_cache_dir(), key, &job->notes);
    const bool done = entry_open(&entry, path_of(key, ITEM_JOB), key, error) &&
                      entry_read_all(&entry, &job->sections, error) &&
                      entry_describe(&entry, &job->sections.at[SECTION_META], &job->meta, error);
    entry_close(&entry);
    if (!done)
        return false;
    job->is_miss = reason_named(job->meta.reason) != REASON_UPGRADE;
    ready_task(job, manner);
    return true;
}

bool job_is_moot(const struct job *job)
{
    struct span places =
        span_of(environment_get(job->task.environment, setting_variable(SETTING_PATH)));
    return !job->task.compile && places.size == 0 &&
           access(path_of(job->key, ITEM_ENTRY), F_OK) != 0;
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
    store_remove(path_of(job->key, ITEM_JOB), NULL);
    jobs_read_notes(dir, job->key, &notes);
    store_remove(path_of(job->key, ITEM_NOTES), NULL);
    const struct span late =
        span_after(buf_span(&notes), notes.size < job->notes.size ? notes.size : job->notes.size);
    if (span_find(late, NOTE_LAUNCH)) {
        struct buf meta = {0};
        struct entry_content content = sections_content(&job->sections, job->key);
        buf_set(&meta, content.section[SECTION_META]);
        record_set(&meta, "reason", span_of(reason_name(REASON_UPGRADE)));
        content.section[SECTION_META] = tool_keep(&meta);
        jobs_add_notes(dir, job->key, buf_span(&notes));
        cache_put(tool_cache(), &content, ITEM_JOB, PUBLISH_IF_ABSENT, NULL);
    }
    buf_free(&notes);
}

void job_drop(struct job *job, const char *why)
{
    struct buf meta = {0};
    struct entry_content content = sections_content(&job->sections, job->key);
    buf_set(&meta, content.section[SECTION_META]);
    record_set(&meta, "reason", span_of(reason_name(REASON_JOB_DROPPED)));
    record_set(&meta, "detail", span_of(why));
    content.section[SECTION_META] = tool_keep(&meta);
    content.section[SECTION_JOB] = span_of("");
    cache_put(tool_cache(), &content, ITEM_DROPPED, PUBLISH_REPLACE, NULL);
    job_remove(job->key);
}

void job_close(struct job *job)
{
    task_free(&job->task);
    result_free(&job->result);
    sections_free(&job->sections);
    buf_free(&job->notes);
}
