#include "flow/job_file.h"

#include "base/record.h"
#include "flow/describe.h"
#include "flow/link.h"
#include "jobs/queue.h"
#include "jobs/tool.h"
#include "target/identity.h"

struct job_file {
    struct entry_content content;
    struct arena arena;
    struct buf meta;
    struct buf extras;
    struct buf settings;
    const char *driver; /* NULL for the target's */
};

/* Adds the sections that all jobs have, and returns false without memory. */
static bool complete(struct job_file *job, enum job_kind kind, const struct build *build,
                     const struct result *result)
{
    record_add_number(&job->settings, "kind", kind);
    record_add_text(&job->settings, "driver",
                    job->driver ? job->driver : result->target->driver_path);
    record_add_number(&job->settings, "has-options", build->recipe.options != NULL);
    record_add_number(&job->settings, "replace", result->search.replace);
    spawn_write_variables(&job->settings, build->cache);
    spawn_write_drivers_variables(&job->settings, result->target->vendor, VARIABLES_TO_STORE);
    job->content.section[SECTION_JOB] = buf_span(&job->settings);
    job->content.section[SECTION_RECIPE] = buf_span(&job->extras);
    return !job->arena.failed && !job->meta.failed && !job->extras.failed && !job->settings.failed;
}

static void add_source(struct job_file *job, const struct build *build)
{
    job->content.section[SECTION_SOURCE] = build->recipe.source;
    recipe_write_extras(&job->extras, &build->recipe);
}

static void job_file_free(struct job_file *job)
{
    arena_free(&job->arena);
    buf_free(&job->meta);
    buf_free(&job->extras);
    buf_free(&job->settings);
}

static bool describe_miss(struct job_file *job, const struct build *build,
                          const struct result *result)
{
    job->content = describe_entry(build, result, &job->arena);
    add_source(job, build);
    return link_write_inputs(&job->extras, build, result) && complete(job, JOB_MISS, build, result);
}

bool job_file_store_miss(const struct build *build, const struct result *result)
{
    struct job_file job = {0};
    const bool stored = describe_miss(&job, build, result) &&
                        cache_put(build->cache, &job.content, ITEM_JOB, PUBLISH_REPLACE, NULL);
    job_file_free(&job);
    return stored;
}

void job_file_drop(const struct build *build, const struct result *result, const char *why)
{
    struct job_file job = {0};
    job.content = describe_entry(build, result, &job.arena);
    job.content.section[SECTION_BINARY] = span_of("");
    if (!job.arena.failed)
        jobs_drop(build->cache, &job.content, DROP_HARMFUL, why);
    job_file_free(&job);
}

static int put_in_memory(const struct job_file *job)
{
    struct buf bytes = {0};
    const int fd = entry_encode(&job->content, COMPRESS_NOTHING, &bytes, NULL)
                       ? file_in_memory(buf_span(&bytes))
                       : -1;
    buf_free(&bytes);
    return fd;
}

int job_file_in_memory(const struct build *build, const struct result *result)
{
    struct job_file job = {0};
    const int fd = describe_miss(&job, build, result) ? put_in_memory(&job) : -1;
    job_file_free(&job);
    return fd;
}

int job_file_for_look_ahead(const struct build *build, const struct result *result,
                            struct digest key)
{
    struct job_file job = {.content = {.key = key}};
    cl_platform_id platform = NULL;
    opencl.clGetDeviceInfo(result->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                           NULL);
    job.driver = platform ? identity_driver_path(&job.arena, platform) : "";
    if (!(query_device_number(result->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
        record_add_number(&job.settings, "device-memory",
                          query_device_number(result->device, CL_DEVICE_GLOBAL_MEM_SIZE));
    const struct meta meta = describe_meta(build, result, &job.arena);
    meta_encode(&meta, &job.meta);
    job.content.section[SECTION_META] = buf_span(&job.meta);
    job.content.section[SECTION_TARGET] = buf_span(&result->target->fields);
    const int fd =
        *job.driver && complete(&job, JOB_NONE, build, result) ? put_in_memory(&job) : -1;
    job_file_free(&job);
    return fd;
}

bool job_file_store_upgrade(const struct build *build, const struct result *result)
{
    struct job_file job = {.content = {.key = result->key}};
    struct meta meta = describe_meta(build, result, &job.arena);
    meta.reason = reason_name(REASON_UPGRADE);
    meta.detail = "the entry is not finished";
    meta_encode(&meta, &job.meta);
    job.content.section[SECTION_META] = buf_span(&job.meta);
    /* The source is needed for variants that the driver's cache turns out not to have. */
    if (result->target->vendor->variants &&
        settings_on(&build->cache->settings, SETTING_KEEP_SOURCE))
        add_source(&job, build);
    const bool stored = complete(&job, JOB_FINISH, build, result) &&
                        cache_put(build->cache, &job.content, ITEM_JOB, PUBLISH_IF_ABSENT, NULL);
    job_file_free(&job);
    return stored;
}
