#include "jobs/queue.h"

#include "base/cursor.h"
#include "base/record.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/lock.h"

enum {
    MAX_NOTES_SIZE = 16 * 1024 * 1024,
    DROPPED_SECONDS = 3600,
    HARMFUL_SECONDS = 24 * 3600,
    REWRITE_SECONDS = 120
};

/* Gives the path of the folder, and creates the folder. */
static const char *jobs_folder(struct arena *arena, const char *dir)
{
    const char *folder = arena_printf(arena, "%s/" STORE_FOLDER "/" STORE_JOBS, dir);
    folder_create_one(folder, 0777);
    return folder;
}

int jobs_open_lock(const char *dir)
{
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/lock", jobs_folder(&arena, dir));
    const int fd = arena.failed ? -1 : lock_open(path);
    arena_free(&arena);
    return fd;
}

uint32_t jobs_lock_byte(struct digest key)
{
    return 1 + (uint32_t)cursor_number(&(struct cursor){.rest = digest_span(&key)}, 3);
}

int jobs_lock_entry(const char *dir, struct digest key)
{
    const int fd = jobs_open_lock(dir);
    lock_await(fd, JOBS_PUSH_LOCK + jobs_lock_byte(key), REWRITE_SECONDS * NS_PER_SECOND);
    return fd;
}

void jobs_read_notes(const char *dir, struct digest key, struct buf *notes)
{
    struct arena arena = {0};
    buf_resize(notes, 0);
    if (!file_read(store_path(&arena, dir, key, ITEM_NOTES), MAX_NOTES_SIZE, notes, NULL))
        buf_resize(notes, 0);
    while (notes->size && notes->data[notes->size - 1] != '\n')
        buf_resize(notes, notes->size - 1);
    arena_free(&arena);
}

bool jobs_notes_hold(struct span notes, const char *line)
{
    for (struct span held; span_split(&notes, '\n', &held);)
        if (span_is(held, line))
            return true;
    return false;
}

bool jobs_next_owner(struct span *notes, uint64_t *owner)
{
    for (struct span line; span_split(notes, '\n', &line);)
        if (span_starts(line, NOTE_OWNER) &&
            parse_number(span_after(line, strlen(NOTE_OWNER)), owner))
            return true;
    return false;
}

void jobs_add_notes(const char *dir, struct digest key, struct span lines)
{
    struct arena arena = {0};
    jobs_folder(&arena, dir);
    file_append(store_path(&arena, dir, key, ITEM_NOTES), lines);
    arena_free(&arena);
}

/* Of the jobs of earlier releases, only that of a miss has a key's fields. */
enum job_kind job_kind_of(const struct entry *job, struct span settings)
{
    const uint64_t kind = record_number(settings, "kind");
    return kind == JOB_MISS || (kind == JOB_NONE && job->section[SECTION_KEY].size) ? JOB_MISS
                                                                                    : JOB_FINISH;
}

/* A file of the queue, as far as it is read here. Free it whatever happened. */
struct job_head {
    struct arena arena;
    struct entry entry;
    struct buf record;
    struct buf settings;
    struct meta meta;
};

static bool read_head(struct job_head *head, const char *dir, struct digest key,
                      enum item_kind kind)
{
    *head = (struct job_head){0};
    return store_open(&head->entry, store_path(&head->arena, dir, key, kind), key, &head->record,
                      &head->meta, NULL) &&
           entry_read(&head->entry, SECTION_JOB, &head->settings, NULL);
}

static void free_head(struct job_head *head)
{
    entry_close(&head->entry);
    buf_free(&head->record);
    buf_free(&head->settings);
    arena_free(&head->arena);
}

struct queued_job jobs_peek(const char *dir, struct digest key)
{
    struct job_head head;
    struct queued_job job = {0};
    if (read_head(&head, dir, key, ITEM_JOB))
        job = (struct queued_job){job_kind_of(&head.entry, buf_span(&head.settings)),
                                  head.meta.compile_ns};
    free_head(&head);
    return job;
}

/* A drop of an earlier release has no kind, and may have been harmful. */
struct drop jobs_last_drop(const char *dir, struct digest key)
{
    struct job_head head;
    struct drop drop = {0};
    if (read_head(&head, dir, key, ITEM_DROPPED)) {
        const bool has_failed = record_number(buf_span(&head.settings), "kind") == DROP_FAILED;
        drop.kind = has_failed ? DROP_FAILED : DROP_HARMFUL;
        drop.recent = head.entry.status.stamp.modified_ns +
                          (has_failed ? DROPPED_SECONDS : HARMFUL_SECONDS) * NS_PER_SECOND >
                      clock_wall_ns();
        fail(&drop.why, FAULT_INVALID, "%s", head.meta.detail);
    }
    free_head(&head);
    return drop;
}

void jobs_drop(const struct cache *cache, const struct entry_content *job, enum drop_kind kind,
               const char *why)
{
    struct entry_content content = *job;
    struct buf meta = {0};
    struct buf settings = {0};
    buf_set(&meta, content.section[SECTION_META]);
    record_set(&meta, "reason", span_of(reason_name(REASON_JOB_DROPPED)));
    record_set(&meta, "detail", span_of(why));
    record_add_number(&settings, "kind", kind);
    content.section[SECTION_META] = buf_span(&meta);
    content.section[SECTION_JOB] = buf_span(&settings);
    if (!settings_on(&cache->settings, SETTING_KEEP_SOURCE))
        content.section[SECTION_SOURCE] = content.section[SECTION_RECIPE] = span_of("");
    if (!meta.failed && !settings.failed)
        cache_put(cache, &content, ITEM_DROPPED, PUBLISH_REPLACE, NULL);
    buf_free(&meta);
    buf_free(&settings);
}
